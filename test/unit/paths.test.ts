import { mkdtempSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { redact } from '../../native-host/base/redact.ts';
import { namesIn, openFile, removeTree, replaceFile } from '../../native-host/capabilities/files/workspace/folder.ts';
import { findLines } from '../../native-host/capabilities/files/workspace/search.ts';
import {
  isAutoRunPath,
  isSecretPath,
  isWithin,
  narrowWorkspaces,
  workspaceOf,
} from '../../native-host/policy/paths.ts';
import { folderWith } from '../support/workspace.js';

const seeded = { seed: 3, numRuns: 500 };
const path = fc
  .array(fc.constantFrom('a', 'ab', 'a-b', 'b'), { minLength: 1, maxLength: 3 })
  .map((parts) => `/${parts.join('/')}`);
const workspaces = fc.dictionary(path, fc.record({ write: fc.boolean(), terminal: fc.boolean() }), { maxKeys: 4 });

test('a folder holds exactly the paths that need no .. from it', () => {
  fc.assert(
    fc.property(
      path,
      path,
      (folder, other) => isWithin(folder, other) === !posix.relative(folder, other).startsWith('..'),
    ),
    seeded,
  );
});

test('a running host takes from a changed list exactly what both lists allow', () => {
  fc.assert(
    fc.property(workspaces, workspaces, path, (current, stored, at) => {
      const [now, next, taken] = [current, stored, narrowWorkspaces(current, stored)].map((list) =>
        workspaceOf(list, at),
      );
      expect(taken && [taken.write, taken.terminal]).toEqual(
        now && next && [now.write && next.write, now.terminal && next.terminal],
      );
    }),
    seeded,
  );
});

test('a path that was judged cannot be used once a folder in it has become a symlink', async () => {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'chaperone-test-')));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const { at, state } = folderWith(top, { 'app/d/e/f': 'inside', 'outside/e/f': 'outside' });
  renameSync(at('app/d'), at('app/was'));
  symlinkSync(at('outside'), at('app/d'));
  const [before, file] = [state(), at('app/d/e/f')];
  expect(() => openFile(file)).toThrow('changed');
  await expect(removeTree(file)).rejects.toThrow('changed');
  expect(() => namesIn(at('app/d/e'))).toThrow('changed');
  await expect(replaceFile(file, 'planted', {})).rejects.toThrow('changed');
  expect((await findLines({ pattern: '.' }, [file], new AbortController().signal)).found).toEqual([]);
  expect(state()).toEqual(before);
});

test('secret files are told from their look-alikes', () => {
  const secret = ['.env', 'a/.ENV.local', 'prod.env', 'id_ed25519', 'tls/site.key', '.aws/config', '.kube/config'];
  const plain = ['.env.example', 'id_rsa.pub', 'src/env.ts', '.env/bin/python', 'keys.md', 'a.kube/config'];
  expect([...secret, ...plain].filter((name) => isSecretPath(`/w/${name}`))).toEqual(secret);
});

test('a backup or swap file is as secret as its original', () => {
  const secret = ['.env~', '#.env#', '.envrc.swp', '.secrets.yml.swo', 'site.key.bak', '.kube/config.orig'];
  const plain = ['notes.md~', '.notes.md.swp', 'id_rsa.txt/a.bak', 'C#'];
  expect([...secret, ...plain].filter((name) => isSecretPath(`/w/${name}`))).toEqual(secret);
});

test('files that other programs run are told from their look-alikes', () => {
  const run = ['.mcp.json', 'a/.vscode', '.claude/settings.local.json', '.cursor/worktrees/x/.envrc'];
  const plain = ['package.json', '.github/workflows/ci.yml', '.gitignore', 'my.vscode/x', '.cursor/worktrees/x/a.ts'];
  expect([...run, ...plain].filter((name) => isAutoRunPath(`/w/${name}`))).toEqual(run);
});

test('redaction takes a key in any wrapping, and leaves code that only names one', () => {
  const [begin, end] = ['BEGIN', 'END'].map((word) => `-----${word} RSA PRIVATE KEY-----`);
  const body = 'MIIEvq+/'.repeat(8);
  for (const joint of ['\n', '\r\n', '\\n', '\n-', '\n    ', ' ', '\\n" +\n"', '\nProc-Type: 4,ENCRYPTED\n']) {
    expect(redact(`a ${[begin, body, body, end].join(joint)} z`)).toBe('a [REDACTED] z');
  }
  expect(redact(`${begin}\n${body}\nthe rest`)).toBe('[REDACTED]\nthe rest');
  expect(redact(`KEY_ghp_${'a'.repeat(36)}`)).toBe('KEY_[REDACTED]');
  const code = `if (pem.startsWith('${begin}')) return task-${'a'.repeat(40)};`;
  const wrapper = `HEAD = "${begin}\\n"\ndef wrap(body):\n    return HEAD + body + FOOT\nFOOT = "${end}"`;
  for (const source of [code, wrapper]) expect(redact(source)).toBe(source);
});

test('redaction copes with a line of millions of characters', () => {
  expect(redact(`ghp_${'a'.repeat(9e6)}`).slice(0, 10)).toBe('[REDACTED]');
});
