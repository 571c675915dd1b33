// Finds the simple commands in a piece of bash. The sandbox is the boundary; this serves the owner's rules.
import { type CommandArgument, forEachChild, parse, type SyntaxNode } from 'unbash';

/** Undefined stands for a word that is known only when the command runs. */
export type Words = (string | undefined)[];

export interface SimpleCommand {
  words: Words;
  /** The same, with each glob as it was typed. */
  patterns?: Words | undefined;
  background: boolean;
}

export interface Script {
  /** With the commands that others start, as in `sh -c` and `xargs`. */
  commands: SimpleCommand[];
  /** No variable, assignment, loop or error, so the text shows every program that will run. */
  plain: boolean;
  /** It sends output to a file. */
  redirects?: true;
}

/** In levels of the syntax tree, of which a substitution takes about five. What lies deeper counts as unknown. */
const maxDepth = 120;
/** So does what lies beyond these. `reread` counts the words and characters that wrappers and `eval` pass on. */
const most = { commands: 1000, nodes: 20_000, reread: 30_000 };

const literalTypes = ['Word', 'Literal', 'SingleQuoted', 'DoubleQuoted', 'AnsiCQuoted'];
const plainTypes = new Set([
  ...literalTypes,
  ...['Script', 'Statement', 'AndOr', 'Pipeline', 'Subshell', 'BraceGroup', 'CompoundList', 'Command', 'Redirected'],
  ...['Redirect', 'FileDescriptor', 'HereString', 'HereDoc', 'HereDocDelimiter', 'HereDocBody'],
  ...['Glob', 'BraceExpansion', 'CommandExpansion', 'Negation'],
]);

const shells = /^(?:ba|da|z|k|a)?sh$/;
/** Programs that run their arguments as a command, each with those of its options that take a value. */
const wrappers = new Map(
  Object.entries({
    builtin: '',
    busybox: '',
    chrt: '',
    command: '',
    doas: '-u',
    env: '-u -C --unset --chdir',
    exec: '-a',
    flock: '-w -E --timeout',
    ionice: '-c -n',
    nice: '-n',
    nohup: '',
    npx: '-p --package',
    setsid: '',
    stdbuf: '-i -o -e',
    strace: '-e -o -s',
    sudo: '-u -g -C -D',
    taskset: '',
    time: '-f -o',
    timeout: '-s -k --signal --kill-after',
    watch: '-n',
    xargs: '-a -d -E -I -L -n -P -s',
  }).map(([name, options]) => [name, options.split(' ')]),
);

/** The program's name without its folder. */
export const programOf = ([name]: Words): string | undefined => name?.slice(name.lastIndexOf('/') + 1);

function isLiteral(node: SyntaxNode, types = literalTypes): boolean {
  if (!types.includes(node.type)) return false;
  let literal = true;
  forEachChild(node, (child) => {
    literal &&= isLiteral(child, types);
  });
  return literal;
}

function wordOf(argument: CommandArgument): string | undefined {
  if (argument.type === 'Assignment') return argument.text;
  // Bash ends a word at a NUL.
  return isLiteral(argument) ? argument.value.split('\0')[0] : undefined;
}

const patternOf = (argument: CommandArgument): string | undefined =>
  argument.type === 'Word' && isLiteral(argument, [...literalTypes, 'Glob']) ? argument.value : undefined;

const unlessFilledIn = (word: string | undefined): string | undefined => (word === '{}' ? undefined : word);

/** Programs that take a command line as the value of an option. */
const scriptOptions = new Map([
  ['env', /^(?:-[iv]*S|--split-string=?)/],
  ...['flock', 'script', 'su'].map((name): [string, RegExp] => [name, /^(?:-[a-z]*c$|--command=?)/]),
  ['npx', /^(?:-c$|--call=?)/],
]);

/** A file whose text is made as the command runs, as in `source <(…)`. */
const isStream = (path: string | undefined): boolean => path === undefined || /^\/(?:dev|proc)\/|^-$/.test(path);

/** The commands that this one starts from its own arguments. */
function wrapped(words: Words): Words[] {
  const program = programOf(words) ?? '';
  if (program === 'find') {
    const starts = words.flatMap((word, at) => (/^-(?:exec|ok)(?:dir)?$/.test(word ?? '') ? at : []));
    return starts.map((start, index) => words.slice(start + 1, starts[index + 1]).map(unlessFilledIn));
  }
  const takesValue = wrappers.get(program);
  if (!takesValue || (program === 'command' && /^-[vV]$/.test(words[1] ?? ''))) return [];
  let at = 1;
  while (/^(?:-|\w+=|[\d.]+[smhd]?$)/.test(words[at] ?? '')) at += takesValue.includes(words[at] ?? '') ? 2 : 1;
  const inner = words.slice(program === 'flock' ? at + 1 : at);
  if (inner.length === 0) return [];
  return [program === 'xargs' ? [...inner.map(unlessFilledIn), undefined] : inner];
}

/** The pieces of bash that this command runs. `input` is what a here-document gives it. */
function innerScripts(words: Words, input: Words): Words {
  const program = programOf(words) ?? '';
  const args = words.slice(1);
  if (program === 'eval') return [args.includes(undefined) ? undefined : args.join(' ')];
  if (program === 'trap') return args.slice(0, args[0] === '--' ? 2 : 1);
  if (program === 'alias') return args.map((word) => word?.replace(/^[^=]*=/, ''));
  const fed = input.length > 0 ? input : [undefined];
  if (program === 'source' || program === '.') return args.length > 0 && isStream(args[0]) ? fed : [];
  if (program === 'watch') return wrapped(words).flatMap((inner) => innerScripts(['eval', ...inner], input));
  const option = scriptOptions.get(program);
  if (option)
    return args.flatMap((word = '', at) => (option.test(word) ? [word.replace(option, '') || args[at + 1]] : []));
  if (!shells.test(program)) return [];
  const operands = args.filter((word, at) => !/^[-+]/.test(word ?? '') && !/^[-+]\w*[oO]$/.test(args[at - 1] ?? ''));
  if (args.some((word) => /^-\w*c/.test(word ?? ''))) return operands.length > 0 ? [operands[0]] : [undefined];
  return args.includes('-s') || isStream(operands[0]) ? fed : [];
}

/** A call's command is looked at several times, and the parser is the slow part. */
let lastParsed: { source: string; tree: ReturnType<typeof parse> } | undefined;

function treeOf(source: string): ReturnType<typeof parse> {
  if (lastParsed?.source !== source) lastParsed = { source, tree: parse(source) };
  return lastParsed.tree;
}

function errorsIn(source: string): string[] {
  try {
    return treeOf(source).errors?.map(({ message }) => message) ?? [];
  } catch (error) {
    if (error instanceof RangeError) return ['unterminated nesting, too deep to read'];
    throw error;
  }
}

const unknown: SimpleCommand = { words: [undefined], background: false };

export function parseScript(source: string): Script {
  const script: Script = { commands: [], plain: true };
  let [nodes, reread] = [0, 0];
  /** The first thing to be read again may be of any size, as the script of `sh -c` may. */
  const mayReread = (size: number): boolean => {
    const fits = reread <= most.reread;
    reread += size;
    return fits;
  };

  const push = (command: SimpleCommand): void => {
    if (script.commands.push(command) > most.commands) throw new RangeError('There are too many commands.');
  };
  const giveUp = (background: boolean): void => push({ ...unknown, background });

  const add = (words: Words, input: Words, background: boolean, depth: number, patterns?: Words): void => {
    if (depth > maxDepth) {
      giveUp(background);
      return;
    }
    push({ words, patterns, background });
    for (const inner of wrapped(words)) {
      if (mayReread(inner.length)) add(inner, input, background, depth + 1);
      else giveUp(background);
    }
    for (const text of innerScripts(words, input)) {
      if (text === undefined || !mayReread(text.length)) giveUp(background);
      else visit(parse(text), background, depth + 1);
    }
  };

  const visit = (node: SyntaxNode, outerBackground: boolean, depth: number): void => {
    if (++nodes > most.nodes) throw new RangeError('The script is too long.');
    const background = outerBackground || (node.type === 'Statement' && node.background === true);
    if (depth > maxDepth) {
      giveUp(background);
      return;
    }
    if (!plainTypes.has(node.type) && !(node.type === 'SimpleExpansion' && node.text === '$?')) script.plain = false;
    if (node.type === 'Script' && node.errors?.length) {
      script.plain = false;
      // The parser has given up on what lies deeper, though bash would run it.
      if (node.errors.some(({ message }) => /nesting/i.test(message))) giveUp(background);
    }
    if (node.type === 'Redirect' && node.operator.includes('>')) {
      const harmless = node.operator === '>&' ? /^(?:\d+|-|\/dev\/null)$/ : /^\/dev\/null$/;
      if (!harmless.test((node.target && wordOf(node.target)) ?? '')) script.redirects = true;
    }
    if (node.type === 'Command' && node.name) {
      const input = node.redirects.flatMap((redirect) => {
        if (redirect.type === 'HereDoc') return [redirect.body.text];
        return redirect.type === 'HereString' && redirect.target ? [wordOf(redirect.target)] : [];
      });
      const typed = [node.name, ...node.args.slice(0, most.nodes)];
      add(typed.map(wordOf), input, background, depth, typed.map(patternOf));
    }
    forEachChild(node, (child) => visit(child, background, depth + 1));
  };

  try {
    visit(treeOf(source), false, 0);
  } catch (error) {
    // The parser's own stack has run out, or one of the counts.
    if (!(error instanceof RangeError)) throw error;
    script.commands.push(unknown);
  }
  script.plain &&= script.commands.every(({ words }) => words[0] !== undefined);
  return script;
}

/** Keys that move through the shell's history or edit its line leave a command that the typed text does not show. */
const editingKeys = /(?![\t\n])\p{Cc}/u;
/** Ctrl-C, and Ctrl-D on an empty line, end things and leave nothing behind. */
const isEndKey = (typed: string): boolean => typed === '\x03' || typed === '\x04';

/** An interactive shell goes on after a syntax error, so there each line also counts by itself. */
export function parseTyped(typed: string): Script {
  const whole = parseScript(isEndKey(typed) ? '' : typed);
  if (editingKeys.test(typed) && !isEndKey(typed)) {
    return { commands: [...whole.commands, unknown], plain: false };
  }
  if (whole.plain || errorsIn(typed).length === 0) return whole;
  const lines = new Set(typed.split('\n'));
  const commands = [...whole.commands];
  for (const line of lines.size > 1 ? [...lines].slice(0, most.commands) : []) {
    if (commands.length > most.commands) return { commands: [...commands, unknown], plain: false };
    commands.push(...parseScript(line).commands);
  }
  return { commands: lines.size > most.commands ? [...commands, unknown] : commands, plain: false };
}

/** What the shell is still holding after `typed`, and will join to the next input. */
export function unfinishedPart(typed: string): string {
  if (isEndKey(typed)) return '';
  const end = typed.lastIndexOf('\n') + 1;
  const entered = typed.slice(0, end);
  const open = entered.endsWith('\\\n') || errorsIn(entered).some((message) => /^unterminated/.test(message));
  return open ? typed : typed.slice(end);
}
