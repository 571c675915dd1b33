// Finds secrets in a command line by where they stand, whatever they look like.
import { isSecretName } from '../../protocol/secret-names.ts';
import { redactedMark, redactUrls } from './redact.ts';

/** A quote that a space or an operator follows closes something else. One that is never closed was cut short. */
const word = String.raw`'(?![\s;&|)])[^']{1,2000}'?|"(?![\s;&|)])(?:\\.|[^"\\]){1,2000}"?|\\"(?!\s)[^"\\]{1,2000}\\"|(?:\\[^"]|[^\s;&|<>()'"\x60\\]){1,2000}`;
const name = String.raw`(?<name>[\w.-]{1,80})`;
const sameCommand = String.raw`[^\n;&|]{0,500}?`;
const userName = String.raw`[^\s:'"/@]{0,200}`;

/** What stands before a secret, and the secret. Where there is a `name`, it must be that of one. */
const places: [lead: string, value?: string][] = [
  // Headers, and keys in JSON.
  [
    String.raw`(?<=['"])(?<!(?:-[a-z]?m|--message|--title)[ =].)${name}:[ \t]{0,9}(?:(?:[Bb]earer|[Bb]asic|[Tt]oken) )?(?!\s)`,
    String.raw`[^'"\n\\]{1,2000}`,
  ],
  [String.raw`(?<=['"])${name}\\?['"] {0,9}: {0,9}`],
  [`(?<=(?:-H|--header)[ =]?)${name}:`],
  [String.raw`\bBearer `],
  // YAML in a here-document.
  [String.raw`\n[ \t]{0,40}${name}: `],
  // Inside quotes of its own, a setting's value goes on to their end.
  [`(?<=(?:-e|--env|--build-arg|--data-urlencode|-F) ['"])${name}=`, String.raw`[^'"\n\\]{1,2000}`],
  [String.raw`(?<![\w.-])(?!(?:OLD)?PWD=)${name}=`],
  [String.raw`(?<![\w-])--?(?!-|no-)${name}[ \t]{1,9}(?!-)`],
  [String.raw`\b(?:config(?:ure)?|setenv)(?: set| --\w{1,20}){0,3} (?:\S{0,200}:)?${name} {1,9}(?!-)`],
  [String.raw`\b(?!(?:PUBLIC|CACHE|SORT|PRIMARY)_)[A-Z\d_]{1,60}_KEY=`],
  // Programs whose option does not say what it takes.
  [
    String.raw`\b(?:curl|https?|xh)\b${sameCommand}\s(?:-[a-zA-Z]{0,5}[uUa] ?|--(?:proxy-)?user[ =])(?=['"]${userName}:)`,
  ],
  [String.raw`\b(?:curl|https?|xh)\b${sameCommand}\s(?:-[a-zA-Z]{0,5}[uUa] ?|--(?:proxy-)?user[ =])${userName}:(?!//)`],
  [String.raw`\bcurl\b${sameCommand}\s-b (?=\S{1,200}=)`],
  [String.raw`\b(?:mysql|mariadb|7z)[\w-]{0,20}${sameCommand}\s-p`],
  [String.raw`\b(?:sshpass|(?:login|mongo\w{0,10})\b${sameCommand})\s-p ?`],
  [String.raw`\bredis-cli\b${sameCommand}\s-a `],
  [String.raw`\b(?:(?:un)?zip|sqlcmd)\b${sameCommand}\s-P `],
  [String.raw`\bssh-keygen\b${sameCommand}\s-[NP] `],
  [`(?:--password-stdin|--with-token|sudo -S)${sameCommand}<<< ?`],
  [String.raw`\s-pass(?:in|out) pass:`],
  [
    String.raw`\b(?:echo(?: -n)?|printf(?: ['"]?%s(?:\\n)?['"]?)?) (?=(?:${word}) ?\|${sameCommand}(?:--password-stdin|--with-token|sudo -S|chpasswd))`,
  ],
  // An address with no scheme. An image's digest and an npm alias look the same.
  [String.raw`(?<![^\s'"=])(?!npm:|mailto:)[\w.-]{1,100}:(?!//)`, String.raw`[^\s'"/;&|]{1,500}(?=@(?!sha\d+:)[\w[])`],
];
const patterns = places.map(([lead, value = word]) => new RegExp(`(?:${lead})(?<value>${value})`, 'g'));

/** The names of settings that say where a secret is, or how many tokens there may be. */
const aboutSecret = /(?:file|path|dir|stdin|env|name|limit|sock|helper|tokens|tokenizer)$/i;

/** Whatever the shell would run or look up stays in view. */
const isLiteral = (value: string): boolean => value.startsWith("'") || !/^"?\$|\$\(|`/.test(value);

/** For showing a command that has been judged already. A mask can hide what it does, so prompts and the log have none. */
export function redactCommand(command: string): string {
  let text = redactUrls(command);
  for (const pattern of patterns) {
    let [result, done] = ['', 0];
    pattern.lastIndex = 0;
    for (let found = pattern.exec(text); found; found = pattern.exec(text)) {
      const { name, value = '' } = found.groups ?? {};
      const start = pattern.lastIndex - value.length;
      if (isLiteral(value) && (name === undefined || (isSecretName(name) && !aboutSecret.test(name)))) {
        result += text.slice(done, start) + redactedMark;
        done = pattern.lastIndex;
      } else pattern.lastIndex = start;
    }
    text = result + text.slice(done);
  }
  return text;
}
