// What in a secret file's text must stay out of replies. A word such as `postgres` or a project's name turns up
// everywhere, so a value that could be one counts only together with its name.
import { mayBeSecretName } from '../../protocol/secret-names.ts';

const setting = /^[\s{,-]*(?:export\s+)?["']?([^\s"'=#]{1,200}?)["']?\s*(?:=|:\s)\s*(?:"([^"]*)"|'([^']*)'|(\S*))/;
const passwordInAddress = /\/\/([^\s/:@]*:[^\s/@]+@)/;
const maxLineLength = 4000;
const distinctLength = 12;

export const looksRandom = (value: string): boolean =>
  (value.match(/[a-z\d]{16,}/gi) ?? []).some((run) => /\d/.test(run) && /[a-z]/i.test(run));

export function secretValuesIn(text: string): string[] {
  return text.split(/[\r\n\0]+/).flatMap((line) => {
    const [, name = '', ...spellings] = setting.exec(line.slice(0, maxLineLength)) ?? [];
    const value = spellings.find(Boolean)?.trim() ?? '';
    const login = passwordInAddress.exec(value)?.[1];
    if (login) return login;
    if (looksRandom(value)) return value;
    if (!value || !mayBeSecretName(name)) return [];
    return value.length >= distinctLength ? value : `${name}=${value}`;
  });
}
