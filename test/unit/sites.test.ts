import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shownUrl } from '../../native-host/policy/browser.ts';
import { defaultConfig } from '../../native-host/policy/config.ts';
import { decide, decisions } from '../../native-host/policy/decide.ts';
import { attemptsAt, narrow } from '../../native-host/policy/narrow.ts';
import { wasLowered } from '../../native-host/policy/site-grants.ts';
import { sitePattern, standingOf } from '../../native-host/policy/sites.ts';
import { standingSchema } from '../../protocol/schemas.ts';

test.each([
  ['Example.com', 'https://example.com'],
  [' example.com/ ', 'https://example.com'],
  ['HTTPS://example.com.:443/a?b#c', 'https://example.com'],
  ['localhost:3000', 'http://localhost:3000'],
  ['0x7f.1:8080', 'http://127.0.0.1:8080'],
  ['*.Example.com', '*.example.com'],
  ['bücher.de', 'https://xn--bcher-kva.de'],
])('%s is the grant %s', (typed, pattern) => expect(sitePattern(typed)).toBe(pattern));

test.each(['', '*.com', '*.co.uk', '*.github.io', '*.localhost', 'file:///etc', 'a b', 'http://a.com@b.com', 'a*.com'])(
  '%j is no grant',
  (typed) => expect(() => sitePattern(typed)).toThrow(),
);

const sites = {
  'https://example.com': 'act',
  '*.example.org': 'review',
  'https://bad.example.org': 'deny',
  '*': 'read',
};

test.each([
  ['https://www.example.com./', 'act'],
  ['https://example.com@example.net/', 'read'],
  ['https://example.com.example.net/', 'read'],
  ['https://exаmple.com/', 'read'],
  ['http://example.com/', 'read'],
  ['https://a.b.example.org/', 'review'],
  ['http://bad.example.org:8080/', 'deny'],
  ...[
    '0x7f.1',
    'localhost',
    'a.localhost',
    '10.0.0.1',
    '169.254.169.254',
    '[::1]',
    '[::ffff:7f00:1]',
    'printer',
    'nas.local',
  ].map((host) => [`http://${host}/`, undefined]),
])('%s stands at %s', (url, standing) => expect(standingOf(sites, new URL(url))).toBe(standing));

test('a lookalike is shown as punycode, without its user name', () => {
  expect(shownUrl('https://example.com@exаmple.com/')).toBe('https://xn--exmple-4nf.com/');
});

test.each([
  ['safe', 'deny'],
  ['balanced', 'ask'],
  ['trusted', 'allow'],
])('under %s, an unlisted site is: %s', (policyProfile, decision) => {
  const situation = { config: { ...defaultConfig(), policyProfile }, visiting: [] };
  expect(decide([{ kind: 'navigate', url: 'https://example.com/' }], situation).decision).toBe(decision);
});

test('a running host takes at once exactly the site lists under which decide allows no more', () => {
  const patterns = [
    'https://example.com',
    'https://www.example.com',
    'https://a.example.com',
    '*.example.com',
    '*.a.example.com',
  ];
  const list = fc
    .tuple(
      fc.dictionary(fc.constantFrom(...patterns), fc.constantFrom(...standingSchema.options), { maxKeys: 3 }),
      fc.boolean(),
    )
    .map(([entries, all]) => ({ ...defaultConfig(), sites: all ? { ...entries, '*': 'read' } : entries }));
  const urls = ['', 'www.', 'a.', 'b.', 'b.a.'].map((label) => `https://${label}example.com`);
  const attempts = [...urls, 'https://example.net'].flatMap(attemptsAt);
  const answers = (config) =>
    attempts.map((effects) => decisions.indexOf(decide(effects, { config, visiting: [] }).decision));
  const noMore = (a, b) => a.every((answer, at) => answer <= b[at]);
  let takenWhole = 0;
  fc.assert(
    fc.property(list, list, (current, stored) => {
      const taken = narrow(current, stored);
      const [now, next, both] = [current, stored, taken].map(answers);
      expect(noMore(both, now) && noMore(both, next)).toBe(true);
      if (noMore(next, now)) expect(taken.sites, `${++takenWhole}`).toEqual(stored.sites);
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(takenWhole).toBeGreaterThan(20);
});

test('a setting that names a program or a variable waits for the owner', () => {
  const current = defaultConfig();
  const stored = {
    ...current,
    browser: { ...current.browser, path: '/opt/other' },
    commands: { ...current.commands, env: ['TOKEN'] },
    unheardOf: true,
  };
  expect(narrow(current, stored)).toEqual(current);
});

test('a new entry lowers a site that a wider one covered, and not one that was unlisted', () => {
  const site = 'https://shop.example.com';
  const [grant, wide] = [{ kind: 'site', site, level: 'act' }, { [sitePattern('*.example.com')]: 'work' }];
  expect(wasLowered(grant, wide, { ...wide, [site]: 'read' })).toBe(true);
  expect(wasLowered(grant, wide, { ...wide, [site]: 'work' })).toBe(false);
  expect(wasLowered(grant, {}, { [site]: 'read' })).toBe(false);
});
