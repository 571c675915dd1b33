// What in a secret file's text must stay out of replies. A word such as `postgres` or a project's name turns up
// everywhere, so a value that could be one counts only together with its name.
import { mayBeSecretName } from '../../protocol/secret-names.ts';

const setting = /^[\s{,-]*(?:export\s+)?["']?([^\s"'=#]{1,200}?)["']?\s*(?:=|:\s)\s*(?:"([^"]*)"|'([^']*)'|(\S*))/;
const passwordInAddress = /\/\/(([^\s/:@]*):([^\s/@]+)@)/;
/** `JWT_ISSUER` and `SESSION_COOKIE_NAME` hold words that stand all over a project. */
const aboutSecret = /(?:name|issuer|audience|domain|host|origin|path|file|dir|driver|provider|algorithm)$/i;
const plainPlace = /^(?:https?:\/\/[^/?#]+\/?$|\.{1,2}\/)/;
const maxLineLength = 4000;
const distinctLength = 12;

export const looksRandom = (value: string): boolean =>
  (value.match(/[a-z\d]{16,}/gi) ?? []).some((run) => /\d/.test(run) && /[a-z]/i.test(run));

export function secretValuesIn(text: string): string[] {
  return text.split(/[\r\n\0]+/).flatMap((line) => {
    const [, name = '', ...spellings] = setting.exec(line.slice(0, maxLineLength)) ?? [];
    const value = spellings.find(Boolean)?.trim() ?? '';
    const [, login, user = '', password] = passwordInAddress.exec(value) ?? [];
    if (login) return user === password && !looksRandom(user) ? `${name}=${value}` : login;
    if (looksRandom(value)) return value;
    if (!value || !mayBeSecretName(name)) return [];
    const isDistinct = value.length >= distinctLength && !aboutSecret.test(name) && !plainPlace.test(value);
    return isDistinct ? value : `${name}=${value}`;
  });
}
