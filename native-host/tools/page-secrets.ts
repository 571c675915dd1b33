// `{{secret:NAME}}` in the typing tools, and the refusal to look into a page that holds a secret.
import type { ElementInfo } from '../../protocol/actions.ts';
import { Failure } from '../../protocol/errors.ts';
import { isSecretName } from '../../protocol/secret-names.ts';
import { webOrigin } from '../../protocol/text.ts';
import { editOf } from '../capabilities/network/edits.ts';
import type { Effect } from '../policy/effects.ts';
import { secretNamedIn, storedName } from '../policy/secret-bindings.ts';
import { addressOf, inputTo, type SeenPage } from './page.ts';
import type { Context } from './tool.ts';

export interface TypedPage extends SeenPage {
  /** For each field, the secret that it is to get, if any. */
  sealed: ({ name: string; scripted: boolean } | undefined)[];
}

interface Entry {
  on: ElementInfo;
  value: string;
  oldText?: string | undefined;
  sealed?: boolean;
}

export async function lookAtSecrets(page: SeenPage, texts: string[], context: Context<'browser'>): Promise<TypedPage> {
  const looks = texts.map(async (text, index) => {
    const typed = secretNamedIn(text);
    if (typed === undefined) return undefined;
    const name = storedName(context.config().secrets, typed);
    if (!name)
      throw new Failure('not_found', 'No secret has that name, so nothing was typed. status lists the secrets.');
    const origin = page.elements[index]?.label.source ?? 'null';
    return { name, scripted: await context.browser.sealed.isScripted(page.tab, origin, context.signal) };
  });
  return { ...page, sealed: await Promise.all(looks) };
}

/** The effects of typing `text` into the element at `index`. */
export function typing(page: TypedPage, index: number, element: ElementInfo, text: string): Effect[] {
  const sealed = page.sealed[index];
  // The same name masks the field in the request that sends it.
  const { kind, name, label } = editOf(element);
  const secretByName = (kind === 'text' && isSecretName(name || label)) || undefined;
  if (!sealed) return [{ ...inputTo(page, element, 'type', text), secretByName }];
  return [
    inputTo(page, element, 'type'),
    { kind: 'sealed', use: 'type', url: addressOf(page, element), field: element.takes, ...sealed },
  ];
}

/** Runs `fill` with the secrets' values. All are fetched first, so that nothing is typed if one cannot be had. */
export async function withSecrets<Result>(
  page: TypedPage,
  entries: Entry[],
  { browser, signal }: Context<'browser'>,
  fill: (entries: Entry[]) => Promise<Result>,
): Promise<Result> {
  const filled: Entry[] = [];
  for (const [index, entry] of entries.entries()) {
    const name = page.sealed[index]?.name;
    if (name && entry.oldText !== undefined)
      throw new Failure('denied', 'A secret is the whole text of its field. Leave oldText out.');
    const value = name && (await browser.sealed.valueFor(page.tab, name, entry.on.label.source, signal));
    filled.push(value ? { on: entry.on, value, sealed: true } : entry);
  }
  for (const [index, { on }] of entries.entries()) {
    const name = page.sealed[index]?.name;
    if (name) browser.sealed.noteUse(page.tab, name, on.label.source);
  }
  return fill(filled);
}

/** The effects of looking, by script or by a capture that cannot be masked, into documents of these origins. */
export async function inspecting(
  page: SeenPage,
  origins: string[],
  { browser, signal }: Context<'browser'>,
): Promise<Effect[]> {
  const looks = [...new Set(origins.flatMap((origin) => webOrigin(origin) ?? []))].map(
    async (url): Promise<Effect[]> =>
      (await browser.sealed.holds(page.tab, url, signal)) ? [{ kind: 'sealed', use: 'inspect', url }] : [],
  );
  return (await Promise.all(looks)).flat();
}

/** To be called just before a script runs. No secret is typed into these documents afterwards. */
export async function admitScript(
  page: SeenPage,
  origins: string[],
  { browser, signal }: Context<'browser'>,
): Promise<void> {
  for (const origin of new Set(origins)) {
    if (await browser.sealed.holds(page.tab, origin, signal, true))
      throw new Failure('denied', 'A page of this origin now holds a sealed secret, so nothing was run.');
  }
}
