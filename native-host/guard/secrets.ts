// Passwords and card numbers: which ones agents have typed, whether a request carries one, and masking them.
import type { Protocol } from 'devtools-protocol';
import { clip, visibleLine } from '../../protocol/text.ts';
import { redact } from '../output/redact.ts';
import { changesState, type PageRequest } from '../policy/requests.ts';
import { readingsOf } from '../provenance/readings.ts';
import type { Session } from '../sessions.ts';
import type { Field } from './fields.ts';

type Kind = NonNullable<PageRequest['carries']>;

interface Secret {
  session: Session;
  kind: Kind;
  text: string;
}

const mask = '••••••••';
const maxKept = 200;
/** A shorter secret turns up inside other text by chance, so it counts only as the whole value of a field. */
const distinctLength = 8;
const shown = { value: 4000, all: 40_000 };

const passwordName = /(?:^|[^a-z])(?:pass|pwd?)\]?$|pass(?:word|wd|phrase|code)\d?\]?$/i;
const cardName = /card|(?:^|[^a-z])(?:cc|pan)|number/i;
const otherSecretName = /secret|token|api[-_]?key|cvv|cvc|csc|(?:^|[^a-z])(?:otp|pin)$/i;

const withoutGaps = (text: string): string => text.replace(/[ +-]/g, '');

function isCardNumber(text: string): boolean {
  const digits = withoutGaps(text);
  if (!/^(?:[3-6]\d{13,18}|2[2-7]\d{14})$/.test(digits)) return false;
  const luhn = [...digits].reverse().map((digit, at) => Number(digit) * (at % 2 ? 2 : 1));
  return luhn.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

/** What a field holds going by its name, whoever filled it in. */
function kindByName({ name, value }: Field): Kind | undefined {
  if (passwordName.test(name) && !/^(?:|true|false|null|0|1)$/.test(value)) return 'password';
  return cardName.test(name) && isCardNumber(value) ? 'card' : undefined;
}

function holds(readings: string[], { kind, text }: Secret): boolean {
  if (text.length < distinctLength) return readings[0] === text;
  const wanted = kind === 'card' ? withoutGaps(text) : text;
  return readings.some((reading) => (kind === 'card' ? withoutGaps(reading) : reading).includes(wanted));
}

export class Secrets {
  #typed: Secret[] = [];

  get any(): boolean {
    return this.#live().length > 0;
  }

  /** Takes note of text that an agent is about to type, if it is a card number or goes into a secret field. */
  typed(session: Session, text: string, inSecretField: boolean): void {
    const kind: Kind = isCardNumber(text) ? 'card' : 'password';
    if (text === '' || (kind === 'password' && !inSecretField)) return;
    this.#typed = [...this.#live().filter((each) => each.text !== text), { session, kind, text }].slice(-maxKept);
  }

  /** The secret in a request, and the agent that typed it, if one did. */
  carriedBy(request: Protocol.Network.Request, fields: Field[]): { kind: Kind; session?: Session } | undefined {
    const changes = changesState(request.method);
    const secrets = this.#live().filter(({ text }) => changes || text.length >= distinctLength);
    if (secrets.length > 0) {
      const headers = Object.entries(request.headers).filter(([name]) => /^(?:authorization|x-)/i.test(name));
      const places = [
        new URL(request.url).pathname,
        ...headers.map(([, value]) => value),
        ...fields.map(({ name, value }) => value || name),
      ].map(readingsOf);
      const found = secrets.find((secret) => places.some((readings) => holds(readings, secret)));
      if (found) return found;
    }
    const typedHere = (field: Field): boolean => this.#live().some(({ text }) => text === field.value);
    const kind = fields
      .filter((field) => changes || typedHere(field))
      .map(kindByName)
      .find(Boolean);
    return kind && { kind };
  }

  /** The address and the fields as the owner and the log may see them. */
  masked(address: string, fields: Field[]): { url: string; fields: string } {
    const { origin, pathname } = new URL(address);
    const lines = fields.map((field) => {
      const isSecret = kindByName(field) || otherSecretName.test(field.name);
      const value = isSecret && field.value ? mask : this.#hide(field.value);
      return `${visibleLine(clip(this.#hide(field.name), 200))}: ${visibleLine(cut(value, shown.value))}`;
    });
    const path = pathname.split('/').map((segment) => this.#hide(segment));
    return { url: origin + path.join('/').replaceAll(mask, '***'), fields: cut(lines.join('\n'), shown.all) };
  }

  /** Only the secret is masked where it stands in plain text, so that the rest can still be judged. */
  #hide(text: string): string {
    if (isCardNumber(text)) return `${mask}${withoutGaps(text).slice(-4)}`;
    const secrets = this.#live();
    const plain = secrets.reduce(
      (rest, { text: secret }) => (secret.length < distinctLength ? rest : rest.replaceAll(secret, mask)),
      text,
    );
    const readings = secrets.length > 0 ? readingsOf(plain) : [];
    return secrets.some((secret) => holds(readings, secret)) ? mask : redact(plain);
  }

  #live(): Secret[] {
    this.#typed = this.#typed.filter(({ session }) => !session.ended.aborted);
    return this.#typed;
  }
}

const cut = (text: string, length: number): string =>
  text.length > length ? `${clip(text, length)} [${text.length - length} more characters are not shown]` : text;
