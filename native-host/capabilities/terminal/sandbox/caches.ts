// A workspace's package caches. Commands with network keep one that no other can write to, since they run what is in
// it. The others have a second, into which the downloads are copied.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../../../base/home.ts';
import { realPath } from '../../../platform/paths.ts';
import type { Sandbox } from '../../../platform/sandbox.ts';
import type { Powers } from '../../../policy/commands.ts';

/** Measuring reads every folder, so only a download makes it happen sooner. */
const measureGapMs = 60_000;

export class Caches {
  readonly #folder: string;
  readonly #copying = new Map<string, Promise<unknown>>();
  readonly #measured = new Map<string, number>();

  constructor(home: Home) {
    this.#folder = join(realPath(home.state), 'caches');
  }

  /** A command that sees secrets gets none: it could leave them there. */
  async folderFor(workspace: string, { network, secrets }: Powers): Promise<string | undefined> {
    if (secrets) return undefined;
    if (!network) await this.#copying.get(workspace);
    return this.#make(workspace, network ? 'online' : 'offline');
  }

  /** After a command with network. The copy runs in a sandbox, where a symlink in a cache leads nowhere. */
  async shareDownloads(workspace: string, sandbox: Sandbox): Promise<void> {
    const copy = (): Promise<string> => {
      const [from, to] = [this.#make(workspace, 'online'), this.#make(workspace, 'offline')];
      const script = 'cp -RPuf --preserve=timestamps --reflink=auto -- "$1/." "$2"';
      return sandbox.runOn([to], script, [from, to], { readOnly: [from] });
    };
    const earlier = this.#copying.get(workspace) ?? Promise.resolve();
    // A cache that lacks something costs only another download.
    this.#copying.set(workspace, Promise.allSettled([earlier.then(copy)]));
    await this.#copying.get(workspace);
    this.#measured.delete(workspace);
  }

  /** Empties them if together they are larger, and says whether it did. Package managers cannot do with a part. */
  async keepWithin(megabytes: number, workspace: string, sandbox: Sandbox): Promise<boolean> {
    if (Date.now() - (this.#measured.get(workspace) ?? 0) < measureGapMs) return false;
    this.#measured.set(workspace, Date.now());
    const folder = this.#folderOf(workspace);
    // A file that goes while it is counted makes du fail.
    const kilobytes = await sandbox.runOn([], 'du -sk -- "$1" || :', [folder], { readOnly: [folder] });
    if (!(Number.parseInt(kilobytes, 10) * 1024 > megabytes * 1e6)) return false;
    await this.clear(workspace, sandbox);
    return true;
  }

  /** The two folders themselves stay, since a running command has one mounted. */
  async clear(workspace: string, sandbox: Sandbox): Promise<void> {
    const folder = this.#folderOf(workspace);
    if (existsSync(folder)) await sandbox.runOn([folder], 'find "$1" -mindepth 2 -delete', [folder]);
  }

  #folderOf(workspace: string): string {
    return join(this.#folder, createHash('sha256').update(workspace).digest('hex').slice(0, 16));
  }

  #make(workspace: string, kind: string): string {
    const folder = join(this.#folderOf(workspace), kind);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }
}
