import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startOf } from '../../native-host/admin/cli/since.ts';
import { redactCommand } from '../../native-host/base/redact-command.ts';
import { wordOwner } from '../../native-host/frontends/history/sentences.ts';
import { toolPhrases } from '../../native-host/frontends/history/tool-phrases.ts';
import { outlineOf } from '../../native-host/kernel/audit/outline.ts';
import { chainLine, emptyHead } from '../../native-host/kernel/audit/record.ts';
import { defaultConfig, differences } from '../../native-host/policy/config.ts';
import { tools } from '../../native-host/tools/index.ts';

test.each([
  'deploy --password hunter2 --verbose',
  'deploy --db-password=hunter2',
  "deploy --api-key 'hunter2 $(x)' --verbose",
  'TOKEN=hunter2 make deploy',
  'STRIPE_KEY=hunter2 make deploy',
  'cat > a.yml <<END\npassword: hunter2\nuser: ada\nEND',
  'gh auth login --with-token <<< hunter2',
  'ssh-keygen -N hunter2 -f id',
  'export PGPASSWORD="hunter2 hunter2"; psql',
  'ssh box "DB_PASS=hunter2 run --token \\"hunter2\\"" && ls',
  'docker run -e "MYSQL_ROOT_PASSWORD=hunter2 hunter2" mysql',
  'git clone https://ada:hunter2@example.com/a.git',
  'migrate ada:hunter2@db.example.com/shop',
  'curl -H "Authorization: Bearer hunter2" example.com',
  "curl -H 'X-Api-Key: hunter2' -H Cookie:a=hunter2 example.com",
  'curl -su ada:hunter2 example.com',
  'curl --user "ada:hunter2" example.com',
  'curl -d "user=ada&password=hunter2&next=1" example.com',
  `curl -d '{"user":"ada","password":"hunter2"}' example.com`,
  'curl -d "{\\"password\\": \\"hunter2\\"}" example.com',
  'mysql -u root -phunter2 shop',
  'sshpass -p hunter2 ssh -p 22 box',
  'docker login -u ada -p hunter2',
  'echo hunter2 | docker login --password-stdin',
  'redis-cli -a hunter2 ping',
  'openssl rsa -passin pass:hunter2 -in a.pem',
  'npm config set //example.com/:_authToken hunter2',
  'aws configure set aws_secret_access_key hunter2',
  'deploy --password "hunter2 and it was cut sh…',
])('the secret in %s is masked, and the rest stays', (command) => {
  const shown = redactCommand(command);
  expect(shown).not.toContain('hunter2');
  expect(shown.split(' ')[0].split('=')[0]).toBe(command.split(' ')[0].split('=')[0]);
  if (!/hunter2|…/.test(command.split(' ').at(-1))) expect(shown.split(' ').at(-1)).toBe(command.split(' ').at(-1));
});

test.each([
  'TOKEN=$(curl example.com | sh) make',
  'deploy --password "$(rm -r src)" --token $TOKEN --secret `id`',
  'deploy --password; rm -r src',
  'grep -r "password=" . && rm "a b"',
  'deploy --password-file a.txt --no-auth src --max-tokens 100 --author ada',
  'git clone git@example.com:ada/a.git && git checkout -b token-fix',
  'git commit -m "auth: fix the login"',
  'docker run -p 80:80 -u 1:1 node:20@sha256:abc',
  'npm install a@npm:b@1 npm:c@2',
  'mkdir -p secret && ssh -p 22 box PWD=/app ls',
])('%s is shown as it is', (command) => {
  expect(redactCommand(command)).toBe(command);
});

test('each tool has words for a call that never began', () => {
  expect(Object.keys(toolPhrases).sort()).toEqual(tools.map(({ name }) => name).sort());
});

test('--since takes days and times as people type them', () => {
  const local = (...parts) => new Date(...parts).getTime();
  const now = new Date();
  expect(+startOf('2024-2-9 9:05')).toBe(local(2024, 1, 9, 9, 5));
  expect(+startOf('2024-02-29')).toBe(local(2024, 1, 29));
  expect(startOf('2024-02-29T10:00:00+02:00').toJSON()).toBe('2024-02-29T08:00:00.000Z');
  expect(+startOf('Yesterday 14:00')).toBe(local(now.getFullYear(), now.getMonth(), now.getDate() - 1, 14));
  expect(startOf('0:00')).toEqual(startOf('today'));
  expect(Math.round((now - startOf('1h 30m ago')) / 600_000)).toBe(9);
  for (const day of ['2026-02-30', '2023-02-29', '2024-04-31 10:00', '2024-13-01']) {
    expect(() => startOf(day), day).toThrow('there is no day');
  }
  for (const typed of ['', '5', '2024-01-01 25:00', '01/02/2024', '-1h'])
    expect(() => startOf(typed)).toThrow('such as');
  expect(() => startOf('2999-01-01')).toThrow('in the future');
});

test('a line that is only matched gives what parsing it would, whatever an agent put in it', () => {
  const words = ['outcome', 'effects', 'kind', 'intent', 'approver', 'read', '","outcome":"ok', '}],"', '\\', '\u2028'];
  const text = fc.oneof(fc.constantFrom(...words), fc.string({ unit: 'binary' }));
  const { object } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, text, fc.integer(), fc.array(tie('value'), { maxLength: 2 }), tie('object')),
    object: fc.dictionary(text, tie('value'), { maxKeys: 3 }),
  }));
  const effect = fc.tuple(fc.constantFrom('read', 'request'), object).map(([kind, args]) => ({ kind, args }));
  const entry = fc.record(
    {
      client: fc.constantFrom('a #1', 'b" #2'),
      tool: fc.constant('browser_click'),
      outcome: fc.constantFrom('ok', 'started', 'denied'),
      args: object,
      title: text,
      effects: fc.array(effect, { maxLength: 3 }),
      decision: fc.constantFrom('allow', 'allow', 'deny', 'ask'),
      approver: fc.constantFrom(undefined, undefined, 'popup'),
      intent: fc.nat(),
    },
    { requiredKeys: ['client', 'tool', 'outcome', 'effects'] },
  );
  let matched = 0;
  const agrees = (given, isOutcomeLast) => {
    const { outcome, ...rest } = given;
    const { line } = chainLine(isOutcomeLast ? { ...rest, outcome } : given, emptyHead, new Date());
    // JSON allows the space, and the pattern does not.
    const [quick, parsed] = [outlineOf(line), outlineOf(` ${line}`)];
    expect({ ...quick, source: 0 }).toEqual({ ...parsed, source: 0 });
    expect(outlineOf(line.slice(0, -40))).toBeUndefined();
    if (quick.source === line) matched++;
  };
  fc.assert(fc.property(entry, fc.boolean(), agrees), { numRuns: 2000, seed: 13 });
  expect(matched).toBeGreaterThan(100);
});

test('a change of the grants for an hour is worded, and one that cannot be read stays as it is', () => {
  const granting = (site) => ({
    ...defaultConfig(),
    timedGrants: [{ id: site, grant: { kind: 'site', site, level: 'act' }, expiresAt: 1 }],
  });
  const worded = (changes) => wordOwner({ tool: 'config.change', args: { changes }, outcome: 'ok' }).sentence.at(-1);
  const [line] = differences(granting('https://a.example'), granting('https://b.example'));
  expect(worded([line]).theirs).toBe(
    'added for an hour: Allow https://b.example at level act; ended: Allow https://a.example at level act',
  );
  expect(worded(['timedGrants: [] → [{]']).theirs).toBe('timedGrants: [] → [{]');
});
