// What differs between two looks at a page, and where on a large page to look for it.
import { clip } from '../../protocol/text.ts';
import { closest, isWithin, parentOf } from './dom.ts';
import type { Line } from './lines.ts';
import { isInline } from './scene.ts';

const longestLine = 600;
const addedLength = 2600;
const removedLength = 600;
const mostTouched = 300;
const neighbourhood = 150;
/** These are written as one piece, so a change inside one is a change of it. */
const units = 'a,button,label,select,tr,pre,h1,h2,h3,h4,h5,h6,[contenteditable],[role=row],[role=button],[role=option]';

const refsIn = (text: string): string[] => text.match(/\[ref=\w+\]/g) ?? [];

/** The texts of `these` that `those` lacks, counting repeats. */
function lacking(these: string[], those: string[]): string[] {
  const counts = new Map<string, number>();
  for (const text of those) counts.set(text, (counts.get(text) ?? 0) + 1);
  return these.filter((text) => {
    const count = counts.get(text) ?? 0;
    counts.set(text, count - 1);
    return count <= 0;
  });
}

/** A long line, from near where it parts from the line that it replaces. */
function shorten(text: string, others: string[]): string {
  if (text.length <= longestLine) return text;
  const other = others.find((each) => each.startsWith(text.slice(0, 40))) ?? '';
  let same = 0;
  while (same < text.length && text[same] === other[same]) same++;
  const from = Math.max(0, same - longestLine / 4);
  return (from > 0 ? '…' : '') + clip(text.slice(from), longestLine);
}

function listed(sign: string, texts: string[], others: string[], length: number): string[] {
  const lines: string[] = [];
  let left = length;
  for (const text of texts) {
    if (left <= 0) return [...lines, `${sign} … and ${texts.length - lines.length} more lines`];
    const short = shorten(text, others);
    lines.push(`${sign} ${short}`);
    left -= short.length + 3;
  }
  return lines;
}

/** `+` for a new or changed line, `-` for one that has gone, and `~` for the new order of lines that only moved. */
export function difference(before: string[], after: string[]): string[] {
  const added = lacking(after, before);
  const gone = lacking(before, after);
  if (added.length + gone.length === 0) return reordered(before, after);
  // A control whose line has changed needs only its new line.
  const renewed = new Set(added.flatMap(refsIn));
  const removed = gone.filter((text) => !(refsIn(text).length > 0 && refsIn(text).every((ref) => renewed.has(ref))));
  return [...listed('+', added, gone, addedLength), ...listed('-', removed, added, removedLength)];
}

function reordered(before: string[], after: string[]): string[] {
  const moved = (text: string, index: number): boolean => text !== before[index];
  return listed('~', after.slice(after.findIndex(moved), after.findLastIndex(moved) + 1), [], addedLength);
}

/** Notes the places that a large page changes or is operated at, so that only those need another look. */
export class Touched {
  readonly #nodes = new Set<Node>();
  readonly #observer = new MutationObserver((records) => this.#record(records));
  #overflowed = false;
  #listening = new AbortController();

  reset(): void {
    this.#observer.disconnect();
    this.#listening.abort();
    this.#listening = new AbortController();
    this.#nodes.clear();
    this.#overflowed = false;
  }

  watch(roots: readonly (Document | ShadowRoot)[]): void {
    for (const root of roots) {
      this.#observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
      // Values and styles such as :hover and :checked change without a mutation.
      for (const type of ['input', 'change', 'toggle', 'pointerover', 'focusin']) {
        root.addEventListener(type, this.#onEvent, { capture: true, signal: this.#listening.signal });
      }
    }
  }

  /** The elements to look at again, none inside another, and whether those are all that changed. */
  take(): { regions: Element[]; whole: boolean } {
    this.#record(this.#observer.takeRecords());
    const all = new Set([...this.#nodes].flatMap((node) => (node.isConnected && regionOf(node)) || []));
    const covers = (element: Element): boolean => all.has(element) && isSmall(element);
    const regions = [...all].filter((region) => !closest(parentOf(region), covers));
    const whole = !this.#overflowed;
    this.#nodes.clear();
    this.#overflowed = false;
    return { regions, whole };
  }

  readonly #onEvent = ({ target }: Event): void => {
    if (target instanceof Element && isSmall(target)) this.#add(target);
  };

  #record(records: MutationRecord[]): void {
    for (const { type, target, addedNodes } of records) {
      // Something added to the body, such as a dialog, says nothing of the rest of it.
      if (type !== 'childList' || !(target instanceof Element) || isSmall(target)) this.#add(target);
      else for (const node of addedNodes) this.#add(node);
    }
  }

  #add(node: Node): void {
    if (this.#nodes.size < mostTouched) this.#nodes.add(node);
    else this.#overflowed ||= !this.#nodes.has(node);
  }
}

const isSmall = (element: Element): boolean => !element.getElementsByTagName('*')[neighbourhood];

/** The neighbourhood of a node, since a change of one element often restyles those near it. */
function regionOf(node: Node): Element | null {
  let region = node instanceof ShadowRoot ? node.host : node instanceof Element ? node : parentOf(node);
  if (!region || document.head?.contains(region)) return null;
  region = closest(region, (element) => element.matches(units)) ?? region;
  for (let above = parentOf(region); above; above = parentOf(above)) {
    const sharesLine = isInline(getComputedStyle(region).display) && above !== document.body;
    if (!sharesLine && (!isSmall(above) || above === document.body)) break;
    region = above;
  }
  return region;
}

/** Whether a look at `region`, which stopped at `stoppedAt`, has covered the place of `line`. */
export function covered({ node }: Line, region: Element, stoppedAt: Element | undefined): boolean {
  if (!region.contains(node) && (node.getRootNode() === document || !isWithin(node, region))) return false;
  if (!stoppedAt) return true;
  return (stoppedAt.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_PRECEDING) !== 0;
}
