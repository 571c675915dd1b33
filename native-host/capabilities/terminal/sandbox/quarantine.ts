// Keeps what commands created and other programs would run, until the owner puts it back or discards it.

import { randomBytes } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { Emitter } from '../../../../protocol/async.ts';
import { Failure } from '../../../../protocol/errors.ts';
import type { QuarantinedView } from '../../../../protocol/quarantine.ts';
import { clip } from '../../../../protocol/text.ts';
import type { Home } from '../../../base/home.ts';
import { redact } from '../../../base/redact.ts';
import { platform } from '../../../platform/index.ts';
import { realPath } from '../../../platform/paths.ts';
import { blobId } from '../../files/git/index-file.ts';
import { readFile } from '../../files/git/state.ts';
import { ifReachable } from '../../files/workspace/failures.ts';
import { readSettings } from '../read-settings.ts';

const recordSchema = z.object({
  version: z.literal(1),
  workspace: z.string(),
  path: z.string(),
  command: z.string(),
  /** Names the content that was put back in its place, which restoring it may overwrite. */
  replaced: z.string().optional(),
});
export type Quarantined = z.infer<typeof recordSchema> & { id: string };

const movesPerRun = 100;

/** If the data home cannot take it, a changed name at least keeps it from running. */
const moveIn = `while (($#)); do
  printf -v from %b "$1"
  mv -T -- "$from" "$2/item" || mv -T -- "$from" "$from.quarantined"
  chmod -R u+rwX -- "$2"; shift 2
done`;
const moveOut = 'mkdir -p -- "$(dirname -- "$2")" && mv "$3" -- "$1/item" "$2"';

/** The entries that `path` stands for, spelled for `printf %b`, since a name that is not UTF-8 fits in no argument. */
function spellings(path: string): string[] {
  const [folder, name] = [dirname(path), basename(path)];
  const entries = name.includes('\ufffd') ? ifReachable(() => readdirSync(folder, 'buffer')) : [Buffer.from(name)];
  return (entries ?? [])
    .filter((entry) => entry.toString() === name)
    .map((entry) =>
      Buffer.concat([Buffer.from(`${folder}/`), entry])
        .toString('hex')
        .replace(/../g, '\\x$&'),
    );
}

/** Every file with its text, those that git would run first. Symlinks are never followed. */
function* contents(item: string, name: string): Generator<string> {
  const stats = lstatSync(item);
  if (stats.isSymbolicLink()) yield `── ${name} → ${readlinkSync(item)}`;
  else if (!stats.isDirectory()) yield `── ${name}\n${readSettings(item) ?? '(not a small text file)'}`;
  else {
    const rank = (entry: string): number => (['config', 'hooks'].includes(entry) ? 0 : 1);
    for (const entry of readdirSync(item).sort((a, b) => rank(a) - rank(b))) {
      if (!/\.git\/hooks\/[^/]+\.sample$/.test(`${name}/${entry}`))
        yield* contents(join(item, entry), `${name}/${entry}`);
    }
  }
}

export class Quarantine {
  readonly changed = new Emitter();
  readonly #folder: string;

  constructor(home: Home) {
    this.#folder = realPath(home.quarantine);
  }

  /** Newest first. */
  list(): Quarantined[] {
    const ids = existsSync(this.#folder) ? readdirSync(this.#folder).sort().reverse() : [];
    return ids.flatMap((id) => {
      const text = readSettings(join(this.#folder, id, 'record.json'));
      return text && this.#holds(id) ? { ...recordSchema.parse(JSON.parse(text)), id } : [];
    });
  }

  find(id: string): Quarantined {
    const quarantined = this.list().find((each) => each.id === id.trim());
    if (!quarantined) throw new Failure('not_found', 'Nothing with that id is in quarantine.');
    return quarantined;
  }

  view({ id, workspace, path, command }: Quarantined, maxLength: number): QuarantinedView {
    let content = '';
    let complete = true;
    try {
      for (const piece of contents(join(this.#folder, id, 'item'), path.slice(workspace.length + 1))) {
        content += `${piece.trimEnd()}\n`;
        complete = content.length <= maxLength;
        if (!complete) break;
      }
    } catch {
      complete = false;
    }
    return { id, path, command, content: clip(content, maxLength), complete };
  }

  /** Returns the paths that are now in quarantine. */
  async take(
    workspace: string,
    paths: string[],
    command: string,
    replaced: (path: string) => string | undefined,
  ): Promise<string[]> {
    const sources = paths.flatMap((path) => spellings(path).map((source) => ({ path, source })));
    const items = sources.map(({ path, source }) => {
      const id = `q${Date.now().toString(36)}${randomBytes(3).toString('hex')}`;
      const folder = join(this.#folder, id);
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const record = { version: 1, workspace, path, command: clip(redact(command), 500), replaced: replaced(path) };
      writeFileSync(join(folder, 'record.json'), JSON.stringify(record), { mode: 0o600 });
      return { id, path, source, folder };
    });
    for (let at = 0; at < items.length; at += movesPerRun) {
      const pairs = items.slice(at, at + movesPerRun).flatMap(({ source, folder }) => [source, folder]);
      await this.#confined(workspace, moveIn, pairs);
    }
    for (const { id, folder } of items) if (!this.#holds(id)) rmSync(folder, { recursive: true });
    this.changed.emit();
    return items.filter(({ id }) => this.#holds(id)).map(({ path }) => path);
  }

  async restore({ id, workspace, path, replaced }: Quarantined): Promise<void> {
    const current = replaced ? readFile(path) : undefined;
    const overwrites = current !== undefined && blobId(current) === replaced;
    if ((lstatSync(path, { throwIfNoEntry: false }) && !overwrites) || realPath(dirname(path)) !== dirname(path)) {
      throw new Failure('changed', 'Something else is in its place now. Move that away first.');
    }
    await this.#confined(workspace, moveOut, [join(this.#folder, id), path, overwrites ? '-fT' : '-nT']);
    if (this.#holds(id)) throw new Failure('changed', 'It could not be put back, and stays in quarantine.');
    this.discard({ id });
  }

  discard({ id }: Pick<Quarantined, 'id'>): void {
    rmSync(join(this.#folder, id), { recursive: true, force: true });
    this.changed.emit();
  }

  #holds(id: string): boolean {
    return lstatSync(join(this.#folder, id, 'item'), { throwIfNoEntry: false }) !== undefined;
  }

  /**
   * Files are moved from inside a sandbox, where a symlink swapped in meanwhile leads nowhere else and a mode is no
   * obstacle. Across two mounts, `mv` copies, so a second name or an open descriptor cannot change what is in quarantine.
   */
  async #confined(workspace: string, script: string, args: string[]): Promise<void> {
    const sandbox = await platform.openSandbox([workspace], dirname(this.#folder));
    if (!sandbox.works) throw new Failure('internal', sandbox.problem);
    await sandbox.runOn([workspace, this.#folder], script, args);
  }
}
