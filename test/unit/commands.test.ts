import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hostsOf, writesGit } from '../../native-host/policy/command-needs.ts';
import { parseScript, unfinishedPart } from '../../native-host/policy/command-parse.ts';
import { narrowCommands, rulePrefix } from '../../native-host/policy/command-rules.ts';
import { configSchema } from '../../native-host/policy/config.ts';
import { decide } from '../../native-host/policy/decide.ts';

const seeded = { seed: 31, numRuns: 300 };
const registry = 'https://packages.example.com';
const allowInstall = { 'npm install': { decision: 'allow', hosts: [registry] } };

const judge = (effect, config = {}) =>
  decide([effect], {
    config: configSchema.parse({ version: 1, workspaces: { '/w/app': { write: true, terminal: true } }, ...config }),
    visiting: [],
  });
const plain = {
  kind: 'command',
  cwd: '/w/app',
  network: false,
  hosts: [],
  git: false,
  secrets: false,
  unsandboxed: false,
};
const verdict = (command, rules = {}, powers = {}, config = {}) =>
  judge({ ...plain, command, ...powers }, { commands: { rules }, ...config });
const decision = (...args) => verdict(...args).decision;
const online = { network: true, hosts: [registry] };

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
/** Each way in which bash runs a command that stands inside another. */
const settings = [
  (inner) => `true; ${inner}`,
  (inner) => `true\n${inner}`,
  (inner) => `true && ${inner}`,
  (inner) => `false || ${inner}`,
  (inner) => `true | ${inner}`,
  (inner) => `true & ${inner}`,
  (inner) => `( ${inner} )`,
  (inner) => `{ ${inner}; }`,
  (inner) => `echo "$( ${inner} )"`,
  (inner) => `x=$( ${inner} )`,
  (inner) => `cat <( ${inner} )`,
  (inner) => `echo > "$( ${inner} )"`,
  (inner) => `echo \${x:-$( ${inner} )}`,
  (inner) => `echo $(( $( ${inner} ) ))`,
  (inner) => `if true; then ${inner}; fi`,
  (inner) => `for i in 1; do ${inner}; done`,
  (inner) => `case a in a) ${inner};; esac`,
  (inner) => `f() { ${inner}; }; f`,
  (inner) => `sh -c ${quoted(inner)}`,
  (inner) => `env A=1 timeout -k 1 5 /bin/bash -o pipefail -ec ${quoted(inner)}`,
  (inner) => `echo a | xargs -n 1 sh -c ${quoted(inner)}`,
  (inner) => `bash <<< ${quoted(inner)}`,
  (inner) => `flock lock -c ${quoted(inner)}`,
  (inner) => `source /dev/stdin <<< ${quoted(inner)}`,
  (inner) => `eval ${quoted(inner)}`,
  (inner) => `trap ${quoted(inner)} EXIT`,
];
const nested = (inner) =>
  fc
    .tuple(inner, fc.array(fc.constantFrom(...settings), { maxLength: 3 }))
    .map(([command, wraps]) => wraps.reduce((text, wrap) => wrap(text), command));

describe('command rules', () => {
  const pushes = fc.constantFrom(
    ...['git push', '"git" \'push\' origin', 'g\\it pu""sh', "$'\\x67it' push", '/usr/bin/git -C app push'],
    ...['A=1 git push', 'command git push', 'nohup git --no-pager push', '>log git push', 'git \\\n push'],
    ...['find . -exec git push \\;', 'env -S "git push"', 'flock -w 1 lock git push', 'watch "git push"'],
  );

  test('a denied command is denied wherever it stands, under every profile', () => {
    fc.assert(
      fc.property(nested(pushes), fc.constantFrom('safe', 'balanced', 'trusted'), (command, policyProfile) => {
        const rules = { 'git push': { decision: 'deny' }, git: { decision: 'allow' } };
        expect(decision(command, rules, {}, { policyProfile })).toBe('deny');
      }),
      seeded,
    );
  });

  test('a denial leaves other commands, and mere mentions, alone', () => {
    const others = fc.constantFrom('git status', 'git commit -m push', 'echo git push', 'gitk push', 'command -v git');
    fc.assert(
      fc.property(nested(others), (command) => {
        expect(decision(command, { 'git push': { decision: 'deny' } })).toBe('allow');
      }),
      seeded,
    );
  });

  test('an allowance never covers a second command', () => {
    const joints = fc.constantFrom('; ', '\n', ' && ', ' || ', ' | ', ' & ');
    fc.assert(
      fc.property(nested(fc.constantFrom('curl x', 'node a.js')), joints, fc.boolean(), (other, joint, first) => {
        const command = first ? `${other}${joint}npm install` : `npm install${joint}${other}`;
        expect(decision(command, allowInstall, online)).toBe('ask');
      }),
      seeded,
    );
  });

  test('no text makes the policy throw, or earns network without a rule', () => {
    const pieces = fc.constantFrom(...'npm install $( ) ` " \' \\ ; | { } <<E # sh -c eval'.split(' '), ' ', '\n');
    fc.assert(
      fc.property(fc.array(pieces, { maxLength: 30 }), fc.boolean(), (parts, typed) => {
        expect(decision(parts.join(''), {}, { ...online, typed })).toBe('ask');
      }),
      seeded,
    );
  });

  test.each([
    'npm install',
    'npm  install -D "left-pad"',
    'cd app && npm install 2>&1 | tail -5',
    'npm i',
    'npm add *.tgz',
    'npm install && echo "done: $?"',
    'npm i | grep added',
    `npm i "$(cat <<'E'\nleft-pad\nE\n)"`,
  ])('allows %j', (text) => expect(decision(text, allowInstall, online)).toBe('allow'));

  test.each([
    ...[
      'npm install $X',
      'npm *',
      'npm i; printf -v x y',
      'npm i | sort',
      'npm install `id`',
      'PATH=. npm install',
      './npm install',
      'npm installx',
    ],
    ...['npm install "', 'npm run install', 'for PATH in .; do npm install; done', 'cd app', 'sh -c "npm install"'],
  ])('does not allow %j', (text) => expect(decision(text, allowInstall, online)).toBe('ask'));

  test('an allowance gives only what it names', () => {
    for (const more of [
      { hosts: ['https://other.example.com'] },
      { git: true },
      { secrets: true },
      { unsandboxed: true },
    ]) {
      expect(decision('npm install', allowInstall, { ...online, ...more })).toBe('ask');
    }
    expect(decision('npm install; make', { ...allowInstall, make: { decision: 'allow' } }, online)).toBe('ask');
  });

  test('what cannot be resolved asks only where a restriction could apply', () => {
    const rules = { 'git push': { decision: 'deny' } };
    const deep = `${'echo $( '.repeat(400)}git push${' )'.repeat(400)}`;
    const piped = ['echo git push | sh', 'echo push | xargs git', 'source <(echo git push)', 'sh <(echo git push)'];
    for (const text of ['$TOOL push', 'git "$1"', ...piped, deep]) {
      expect(decision(text, rules, {}, { policyProfile: 'trusted' })).toBe('ask');
      expect(decision(text)).toBe('allow');
    }
    expect(decision('. venv/bin/activate; ls "$HOME" | xargs wc', rules)).toBe('allow');
    expect(decision('gix\x7ft push\n', rules, { typed: true })).toBe('ask');
    expect(decision('fi\ngit push\n', rules, { typed: true })).toBe('deny');
  });

  test('a standing rule is offered only where it would cover the command', () => {
    const offers = (text) => verdict(text, {}, online).findings.flatMap((finding) => finding.offers ?? []);
    expect(offers('npm install left-pad')).toEqual([
      { kind: 'command', prefix: 'npm install', hosts: [registry], git: false },
    ]);
    expect(offers('npm install; curl x')).toEqual([]);
  });

  test('narrowing never allows what either config would not', () => {
    const rule = fc.record({
      decision: fc.constantFrom('allow', 'ask', 'deny'),
      hosts: fc.subarray([registry]),
      git: fc.boolean(),
    });
    const rules = fc.dictionary(fc.constantFrom('npm', 'npm install', 'constructor'), rule);
    const rank = (of, git) => ['deny', 'ask', 'allow'].indexOf(decision('npm install', of, { ...online, git }));
    fc.assert(
      fc.property(rules, rules, fc.boolean(), (a, b, git) => {
        const both = narrowCommands({ rules: a, env: [], cleanups: [] }, { rules: b, env: [], cleanups: [] }).rules;
        expect(rank(both, git)).toBeLessThanOrEqual(Math.min(rank(a, git), rank(b, git)));
      }),
      seeded,
    );
  });

  test('a denial covers the other names of a subcommand', () => {
    expect(decision('npm --silent i x', { 'npm install': { decision: 'deny' } })).toBe('deny');
    expect(decision('npm install x', { 'npm i': { decision: 'deny' } })).toBe('deny');
  });

  test('a rule gives secrets to its very words alone', () => {
    const rules = { 'npm run dev': { decision: 'allow', secrets: true } };
    const others = ['npm run dev -- --x', 'npm run dev; cat .env', 'npm run dev < .env', 'npm\nrun dev', 'cat .env'];
    expect(['npm  run dev\n', ...others].filter((text) => decision(text, rules, { secrets: true }) === 'ask')).toEqual(
      others,
    );
  });

  test('with git allowed in the workspace, only a push and the loss of ignored files ask', () => {
    const workspaces = { '/w/app': { write: true, terminal: true, git: true } };
    const asking = ['git push', 'git commit -m a && git -C . push ../bare', 'git clean -fdx'];
    const quiet = ['git commit -m "$(date)"', 'make release', 'git clean -fd', 'git stash push'];
    expect([...asking, ...quiet].filter((text) => decision(text, {}, { git: true }, { workspaces }) === 'ask')).toEqual(
      asking,
    );
  });

  test('a push of workflow files asks in spite of a rule', () => {
    const rules = { 'git push': { decision: 'allow', git: true } };
    const pushing = (workflows) => decision('git push', rules, { git: true, push: { commits: ['a'], workflows } });
    expect([pushing([]), pushing(['.github/workflows/a.yml'])]).toEqual(['allow', 'ask']);
  });

  test('a rule with network lets output go to /tmp, and nothing run from there', () => {
    const asking = [
      'cd /tmp/x && npm i',
      'npm i /tmp/package',
      'npm i --prefix=/tmp/x',
      'cd ../../tmp; npm i > /tmp/log',
    ];
    const quiet = ['npm i > /tmp/log; cat /tmp/log', 'npm i | tee /tmp/log', 'npm i ./tmp/package'];
    expect([...asking, ...quiet].filter((text) => decision(text, allowInstall, online) === 'ask')).toEqual(asking);
  });

  test('a rule with network lets a download go to /tmp, and takes no hooks or settings from there', () => {
    const rules = { curl: allowInstall['npm install'], 'git clone': allowInstall['npm install'] };
    const asking = ['git clone --template /tmp/t u', 'git clone -c core.hooksPath=/tmp/h u', 'curl -K /tmp/settings u'];
    const quiet = ['git clone -q u /tmp/x', 'curl -fsSLo /tmp/x u', 'curl u --output /tmp/x'];
    expect([...asking, ...quiet].filter((text) => decision(text, rules, online) === 'ask')).toEqual(asking);
  });

  test('a prefix is taken as people type it', () => {
    for (const typed of [' npm   install\r\n', 'npm install *', 'npm install:*'])
      expect(rulePrefix(typed)).toBe('npm install');
    for (const typed of ['', 'a; b', 'a | b']) expect(() => rulePrefix(typed)).toThrow('first words of one command');
  });
});

describe('what a command needs', () => {
  const sources = { npm: () => `${registry}/npm/`, remotes: () => ['https://git.example.com'] };
  const words = (text) => parseScript(text).commands[0].words;

  test.each([
    ['npm ci', [registry]],
    ['npm --prefix app i left-pad', [registry]],
    ['npm install --registry=http://127.0.0.1:4873/', ['http://127.0.0.1:4873']],
    ['git pull', ['https://git.example.com']],
    ['curl -o out.json https://API.example.com/a?b', []],
    ['curl -o out.json "https://API.example.com/a?b"', ['https://api.example.com']],
    ['wget localhost:8080/a', ['http://localhost:8080']],
    ['npm install --offline', []],
    ['npm test', []],
    ['echo https://example.com', []],
  ])('%s reaches %j', (text, hosts) => expect(hostsOf(words(text), sources)).toEqual(hosts));

  test('.git is written by some git commands and not by others', () => {
    const writers = ['git commit -m a', 'git -C app add .', 'git stash', 'git branch new', 'git tag v1'];
    const readers = [
      'git status',
      'git log --grep commit',
      'git stash list',
      'git branch',
      'git branch -a',
      'git diff',
    ];
    expect([...writers, ...readers].filter((text) => writesGit(words(text)))).toEqual(writers);
  });

  test('a recursive delete asks, unless the sandbox hides its target', () => {
    const asking = ['rm -rf dist', 'rm -fR "$X"', 'rm -r /w', 'rm -r /tmp/../w/app', 'find . -delete', 'git clean -fd'];
    const quiet = ['rm -f a', 'rm -rf /tmp/build', 'rm -rf /w/app-old', 'git clean -nd', 'cat ~/.ssh/id_rsa'];
    expect([...asking, ...quiet].filter((text) => decision(text) === 'ask')).toEqual(asking);
  });

  test('a move out of the workspace asks, since the sandbox would lose what is moved', () => {
    const asking = [
      'mv data ../backup',
      'mv a /tmp/',
      'mv a ~/',
      'mv a ~/old/a',
      'mv -t /tmp a',
      'cd src; mv "$A" /tmp/a',
    ];
    const quiet = [
      'mv a b',
      'mv a ../app/b',
      'mv /tmp/a /tmp/b',
      'mv /tmp/a .',
      'mv a ~/app/b',
      'cd src; mv a ..',
      'mv a $B',
    ];
    expect([...asking, ...quiet].filter((text) => decision(text) === 'ask')).toEqual(asking);
  });

  test('the word after --no-pager is no value of it', () => {
    const rules = { 'git push': { decision: 'deny' } };
    expect(decision('git --no-pager stash push', rules)).toBe('allow');
    expect(decision('git --no-pager push', rules)).toBe('deny');
  });

  test('unfinished input is kept for the next', () => {
    const typed = ['ls\n', 'ls\ngi', 'gi\\\n', 'echo "a\n', '\x04'];
    expect(typed.map(unfinishedPart)).toEqual(['', 'gi', 'gi\\\n', 'echo "a\n', '']);
  });
});

describe('connections', () => {
  const rule = (url, addresses, hosts, sites = {}) => judge({ kind: 'connect', url, hosts, addresses }, { sites }).rule;

  test('a name is judged by the addresses that it leads to', () => {
    expect(rule(registry, ['93.184.215.14'], [registry])).toBe('connect.approved');
    for (const address of ['127.0.0.1', '10.1.2.3', '169.254.1.1', '::1', '::ffff:192.168.0.1', 'fd00::1', '0.0.0.0']) {
      expect(rule(registry, ['93.184.215.14', address], [registry])).toBe('connect.private');
    }
  });

  test('a private address needs its exact origin', () => {
    expect(rule('http://10.0.0.5:8080', ['10.0.0.5'], ['http://10.0.0.5:8080'])).toBe('connect.approved');
    expect(rule('http://10.0.0.5:22', ['10.0.0.5'], ['http://10.0.0.5:8080'])).toBe('connect.unlisted');
    const unlisted = { network: true, hosts: ['http://10.0.0.5:8080'] };
    expect(decision('curl x', {}, unlisted, { policyProfile: 'trusted' })).toBe('ask');
  });

  test('the site list counts, a denial wins, and * opens no tunnel', () => {
    expect(rule(registry, [], [], { '*.example.com': 'read' })).toBe('connect.listed');
    expect(rule(registry, [], [registry], { [registry]: 'deny' })).toBe('site.denied');
    expect(rule(registry, [], [], { '*': 'read' })).toBe('connect.unlisted');
  });
});
