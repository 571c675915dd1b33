// All that needs protecting for a workspace: what its names show, the repository of a worktree, and what git's config
// names as hooks or as more config.
import { lstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { attempt } from '../../../base/attempt.ts';
import { expandPath, realPath } from '../../../platform/paths.ts';
import { isWithin } from '../../../policy/paths.ts';
import { namesIn, readFile } from '../../files/git/state.ts';
import type { GitPrograms } from '../git/git-programs.ts';
import { type Found, Scanner } from './scan.ts';

export class WorkspaceSurvey {
  /** The repository, if the workspace is a worktree of one that lies outside it. */
  outer: string | undefined;
  /** The places that git's config named at the last scan, whether they exist or not. */
  named: string[] = [];
  readonly #root: string;
  readonly #onChange: (path: string) => void;
  readonly #scanners = new Map<string, Scanner>();
  #named = { text: '', paths: [] as string[] };

  /** `onChange` hears at once of each entry that changes, where the system tells. */
  constructor(root: string, onChange: (path: string) => void) {
    this.#root = root;
    this.#onChange = onChange;
  }

  get folders(): string[] {
    return this.outer ? [this.#root, this.outer] : [this.#root];
  }

  /** Parents come before what they hold. */
  async scan(git: GitPrograms | undefined): Promise<Map<string, Found>> {
    const found = new Map<string, Found>();
    for (const folder of this.folders) {
      const scanner = this.#scanners.get(folder) ?? new Scanner(folder, this.#onChange);
      this.#scanners.set(folder, scanner);
      for (const [path, item] of await scanner.scan()) found.set(path, item);
    }
    const note = (path: string): void => {
      const stats = attempt(() => lstatSync(path));
      const other = found.get(path);
      if (stats && !other?.role) found.set(path, { path, role: 'autoRun', secret: other?.secret ?? false, stats });
    };
    const places: string[] = [];
    for (const named of git ? await this.#namedByConfig(git) : []) {
      const real = attempt(() => realPath(named)) ?? named;
      for (const path of new Set([named, real])) {
        if (path === this.#root || !isWithin(this.#root, path)) continue;
        places.push(path);
        note(path);
        const item = found.get(path);
        if (path !== real || !item) continue;
        item.isListed = true;
        for (const name of namesIn(path)) note(`${path}/${name}`);
      }
    }
    this.named = places;
    return found;
  }

  async #namedByConfig(git: GitPrograms): Promise<string[]> {
    const repository = this.outer ?? `${this.#root}/.git`;
    const text = readFile(`${repository}/config`)?.toString() ?? '';
    if (text !== this.#named.text) {
      const settings = /hookspath|include/i.test(text) ? await git.parse(text).catch(() => []) : [];
      const paths = settings.flatMap(({ key, value }) => {
        const from = key === 'core.hookspath' ? this.#root : /^include(?:if\..+)?\.path$/.test(key) && repository;
        return (from && attempt(() => resolve(from, expandPath(value)))) || [];
      });
      this.#named = { text, paths };
    }
    return this.#named.paths;
  }
}
