const tokenShapes = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[A-Za-z0-9+/=\s]{0,20000}(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?/,
  /\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{30,})/,
  /\b(?:sk-(?:ant|proj)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}|[sr]k_(?:live|test)_[A-Za-z0-9]{16,})/,
  /\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|xox[abeprs]-[\w-]{10,})/,
  /\beyJ[\w-]{8,4000}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
];
const anyToken = new RegExp(tokenShapes.map(({ source }) => source).join('|'), 'g');

export const redactedMark = '[REDACTED]';

/** Removes well-known kinds of token. Every reply and log passes through this. */
export const redact = (text: string): string => text.replace(anyToken, redactedMark);

const secretName =
  /pass(?:word|wd|phrase)?$|secret|token|api[-_]?key|^key$|auth|session|signature|^sig$|^code$|credential/i;

/** Also removes the password in an address, and query values whose names suggest a secret. */
export const redactUrls = (text: string): string =>
  redact(text)
    .replace(/(\/\/[^\s/:@]{0,200}:)[^\s/@]{1,500}@/g, `$1${redactedMark}@`)
    .replace(/([?&#])([\w.-]{1,60})=([^\s&#"']+)/g, (whole: string, lead: string, name: string) =>
      secretName.test(name) ? `${lead}${name}=${redactedMark}` : whole,
    );
