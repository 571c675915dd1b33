// Watches one workspace while commands run in it, for what the read-only mounts cannot stop: new files.
import { chmodSync, statSync } from 'node:fs';
import { isWithin } from '../policy/paths.ts';
import { foldersAbove } from '../workspace/resolve.ts';
import { isPlainGit } from './git.ts';
import { Pins, type View } from './pins.ts';
import type { Quarantine } from './quarantine.ts';
import { type Found, Scanner, stampOf } from './scan.ts';

/** A running sandbox. */
export interface Tenant {
  view: View;
  /** What it last ran. */
  command: string;
  /** Some of what was planted may have stayed in place. */
  planted(held: string[], stuck: string[]): void;
  /** Ends it, because the workspace can no longer be guarded. */
  evict(why: string): void;
}

const minSweepGapMs = 300;

export class Warden {
  readonly #root: string;
  readonly #scanner: Scanner;
  readonly #quarantine: Quarantine;
  readonly #tenants = new Map<Tenant, Pins>();
  /** Places that are being written with the owner's leave. */
  readonly #permitted = new Set<string[]>();
  /** The stamps of what is there by right. */
  #known = new Map<string, string>();
  #turn: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #gapMs = minSweepGapMs;

  constructor(root: string, quarantine: Quarantine) {
    this.#root = root;
    this.#scanner = new Scanner(root);
    this.#quarantine = quarantine;
  }

  admit(tenant: Tenant): Promise<Pins> {
    return this.#inTurn(async () => {
      const pins = new Pins(await this.#sweep(), tenant.view);
      this.#tenants.set(tenant, pins);
      return pins;
    });
  }

  /** Called once all of the tenant's processes are gone. */
  dismiss(tenant: Tenant): Promise<void> {
    return this.#inTurn(async () => {
      await this.#patrol();
      this.#tenants.get(tenant)?.close();
      this.#tenants.delete(tenant);
    });
  }

  check(): Promise<void> {
    return this.#inTurn(() => this.#patrol());
  }

  /** What appears at `paths` until `done` is the owner's wish. */
  permit(paths: string[], done: Promise<unknown>): void {
    const permit = paths.filter((path) => isWithin(this.#root, path));
    if (this.#tenants.size === 0 || permit.length === 0) return;
    this.#permitted.add(permit);
    void Promise.allSettled([done])
      .then(() => this.check())
      .then(() => this.#permitted.delete(permit));
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(work);
    this.#turn = Promise.allSettled([result]).then(() => {
      if (this.#tenants.size > 0) this.#timer ??= setTimeout(() => this.#onTimer(), this.#gapMs).unref();
    });
    return result;
  }

  #onTimer(): void {
    this.#timer = undefined;
    void this.check();
  }

  async #patrol(): Promise<void> {
    if (this.#tenants.size === 0) return;
    try {
      // Any other folder that a command closes goes to quarantine whole.
      const { mode } = statSync(this.#root);
      if ((mode & 0o500) !== 0o500) chmodSync(this.#root, mode | 0o500);
      await this.#sweep();
    } catch {
      for (const tenant of this.#tenants.keys()) tenant.evict('The workspace could not be checked for planted files.');
    }
  }

  /** Sets aside what is new, and returns what rightly remains. With no tenant, everything is the owner's. */
  async #sweep(): Promise<Map<string, Found>> {
    const started = performance.now();
    const found = this.#scanner.scan();
    // A large workspace is checked less often, so that an open terminal does not keep the host busy.
    this.#gapMs = Math.max(minSweepGapMs, 20 * (performance.now() - started));
    this.#checkPins(found);

    const planted = new Set([...found.values()].filter((item) => this.#isPlanted(item)).map(({ path }) => path));
    const isUnderPlanted = (path: string): boolean => [...foldersAbove(path, this.#root)].some((up) => planted.has(up));
    for (const path of found.keys()) if (planted.has(path) || isUnderPlanted(path)) found.delete(path);
    this.#known = new Map(
      [...found.values()].filter(({ role }) => role).map(({ path, stats }) => [path, stampOf(stats)]),
    );
    if (planted.size > 0) await this.#setAside([...planted].filter((path) => !isUnderPlanted(path)));
    return found;
  }

  /** Replacing a file from outside takes the mount off it in every running sandbox. */
  #checkPins(found: Map<string, Found>): void {
    for (const [tenant, { inodes, hidden }] of this.#tenants) {
      for (const [path, inode] of inodes) {
        const now = found.get(path)?.stats?.ino;
        if (now !== undefined && now !== inode) {
          tenant.evict(
            'A protected file was replaced from outside, by the owner or by a file tool, so the sandbox no longer covered it.',
          );
        } else if (now === undefined && this.#known.has(path) && !hidden.has(path)) inodes.delete(path);
      }
    }
  }

  #isPlanted(item: Found): boolean {
    const { path, role, stats } = item;
    if (!role || this.#known.get(path) === stampOf(stats)) return false;
    if ([...this.#permitted].flat().some((permit) => isWithin(permit, path) || isWithin(path, permit))) return false;
    const places = [path, ...foldersAbove(path, this.#root)];
    const suspects = [...this.#tenants].filter(
      ([{ view }, { inodes }]) => view.workspace.write && !places.some((place) => inodes.has(place)),
    );
    if (suspects.length === 0) return false;
    const isInKnownGit =
      role === 'gitControl' && places.some((place) => place.endsWith('/.git') && this.#known.has(place));
    return !((isInKnownGit || suspects.some(([{ view }]) => view.git)) && isPlainGit(item));
  }

  async #setAside(paths: string[]): Promise<void> {
    const writers = [...this.#tenants.keys()].filter(({ view }) => view.workspace.write);
    const commands = writers.map(({ command }) => command).filter(Boolean);
    const held = await this.#quarantine.take(this.#root, paths, commands.join('\n'));
    const remaining = this.#scanner.scan();
    const stuck = paths.filter((path) => !held.includes(path) && remaining.has(path));
    for (const tenant of writers) {
      tenant.planted(held, stuck);
      if (stuck.length > 0) tenant.evict('Something that it created could not be moved to quarantine.');
    }
  }
}
