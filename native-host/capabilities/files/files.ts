import { closeSync, renameSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { deferred, Emitter } from '../../../protocol/async.ts';
import { Failure } from '../../../protocol/errors.ts';
import { sizeText } from '../../../protocol/text.ts';
import type { Home } from '../../base/home.ts';
import { packageRoot } from '../../base/package.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { expandPath, foldersAbove, realPath } from '../../platform/paths.ts';
import { gitControls, isAutoRunPath, isGitPath, isSecretPath, isWithin, workspaceOf } from '../../policy/paths.ts';
import { Checkpoints, type Origin } from './checkpoints/checkpoints.ts';
import { explained, explainedInPart, fileFailure, ifReachable } from './workspace/failures.ts';
import {
  atEntry,
  type Bytes,
  changedFailure,
  type OpenFile,
  openFile,
  readAt,
  removeTree,
  replaceFile,
  statsAt,
  withFolders,
} from './workspace/folder.ts';
import { existing, fileNames, type Place, regularFile, versionOf } from './workspace/place.ts';

const maxPathLength = 4096;

/** `label` names the change in `chaperone undo`. */
export interface Cause {
  label: string;
  /** The agent, as the audit log names it. */
  client?: string;
  signal: AbortSignal;
}

interface Hints {
  /** If false, a symlink at the end of the path is the place itself. */
  follow?: boolean;
  /** A path in the workspace that a relative path starts in. */
  near?: string | undefined;
}

const isThere = (path: string): boolean => ifReachable(() => statsAt(path)) !== undefined;

/** Git takes a folder with a HEAD for a repository whatever its name, and then runs what its config and hooks say. */
function steersGit({ path, root }: Place): boolean {
  if (!root) return false;
  if (basename(path) === 'HEAD') return gitControls.some((name) => isThere(join(dirname(path), name)));
  return [path, ...foldersAbove(path, root)].some(
    (part) => gitControls.includes(basename(part).toLowerCase()) && isThere(join(dirname(part), 'HEAD')),
  );
}

/**
 * The workspaces' files. `locate` finds what a call is about, for the gate to judge. The other methods are for a place
 * that the gate has cleared, and refuse if it is no longer what was judged.
 */
export class Files {
  /** Tells of a cleared change to what other programs run, before it is made. `done` settles when it is over. */
  readonly changing = new Emitter<{ paths: string[]; done: Promise<unknown> }>();
  readonly #kernel: Kernel;
  readonly checkpoints: Checkpoints;
  readonly #dataHome: string;
  readonly #installation = realPath(packageRoot);

  constructor(home: Home, kernel: Kernel) {
    this.#kernel = kernel;
    this.checkpoints = new Checkpoints(home, () => kernel.config.lastGood);
    this.checkpoints.recover();
    this.#dataHome = realPath(home.root);
  }

  get roots(): string[] {
    return Object.keys(this.#kernel.configFor().workspaces);
  }

  /** The workspaces that are not inside another. */
  get outermost(): string[] {
    return this.roots.filter((root) => !this.#rootOf(dirname(root)));
  }

  locate(typed: string, { follow = true, near }: Hints = {}): Place {
    if (typed.includes('\0') || typed.length > maxPathLength) {
      throw new Failure('invalid_input', `A path has at most ${maxPathLength} characters, and no NUL.`);
    }
    const named = this.#absolute(typed, near);
    const path = follow ? realPath(named) : join(realPath(dirname(named)), basename(named));
    const place = this.at(path);
    // Where links outside the workspaces lead is not for an agent to learn.
    if (!place.root && !this.#rootOf(named)) return { path: named };
    try {
      const stats = place.root && !place.hidden && isThere(dirname(path)) ? atEntry(path, statsAt) : undefined;
      return { ...place, via: named === path ? undefined : named, stats, steersGit: steersGit(place) };
    } catch (error) {
      throw fileFailure(error);
    }
  }

  /** What a real path is, without looking at the disk. */
  at(path: string): Place {
    const fixed = [this.#dataHome, this.#installation].some((own) => isWithin(own, path) || isWithin(path, own));
    const hidden = isWithin(this.#dataHome, path);
    return { path, root: this.#rootOf(path), ...(hidden && { hidden }), ...(fixed && { fixed }) };
  }

  async open<T>(place: Place, work: (file: OpenFile) => Promise<T> | T): Promise<T> {
    const judged = regularFile(place);
    return explained(async () => {
      const file = openFile(place.path);
      try {
        if (file.stats.nlink > judged.nlink) throw changedFailure();
        return await work(file);
      } finally {
        closeSync(file.descriptor);
      }
    });
  }

  readBytes(place: Place, maxBytes: number): Promise<Buffer> {
    return this.open(place, (file) => {
      if (file.stats.size <= maxBytes) return readAt(file, 0, maxBytes);
      throw new Failure('limit', `The file has ${sizeText(file.stats.size)}, and the limit is ${sizeText(maxBytes)}.`);
    });
  }

  /** Creates or replaces a file in one step, with the folders above it. Returns its size. */
  write(place: Place, data: Bytes, cause: Cause): Promise<number> {
    if (place.stats) regularFile(place);
    return this.#change(place, cause, () =>
      withFolders(place.path, () =>
        replaceFile(place.path, data, {
          signal: cause.signal,
          check: (current) => {
            if (versionOf(current) !== versionOf(place.stats)) throw changedFailure();
          },
        }),
      ),
    );
  }

  remove(place: Place, cause: Cause): Promise<void> {
    return this.#change(place, cause, () => {
      this.#confirm(place);
      if (!place.stats?.isDirectory()) return removeTree(place.path);
      return explainedInPart('Some of what the folder held may have been deleted.', () => removeTree(place.path));
    });
  }

  /** `cleared` are the paths under `to` that the gate has judged. */
  move(from: Place, to: Place, cause: Cause, cleared: string[]): Promise<void> {
    const rename = (): void => {
      this.#confirm(from);
      this.#confirm(to);
      atEntry(from.path, (source) => atEntry(to.path, (target) => renameSync(source, target)));
    };
    return this.#announced(to, cause, cleared, (origin) =>
      this.checkpoints.move(origin, from.path, to.path, () => withFolders(to.path, rename)),
    );
  }

  #change<T>(place: Place, cause: Cause, work: () => Promise<T> | T): Promise<T> {
    return this.#announced(place, cause, [], (origin) => this.checkpoints.change(origin, place.path, work));
  }

  async #announced<T>(
    { path, root, steersGit }: Place,
    { label, client }: Cause,
    inner: string[],
    work: (origin: Origin) => Promise<T>,
  ): Promise<T> {
    if (!root) throw new Failure('denied', 'This path is outside every workspace.');
    existing({ path: root, stats: statsAt(root) });
    const done = deferred<void>();
    // An ordinary change needs no approval, so it must not vouch for what a command plants there meanwhile.
    const paths = [path, ...inner].filter(
      (one) => steersGit || isAutoRunPath(one) || isGitPath(one) || isSecretPath(one),
    );
    this.changing.emit({ paths, done: done.promise });
    return explained(() => work({ root, client, label: `${label} ${relative(root, path)}` })).finally(done.resolve);
  }

  #confirm({ path, stats }: Place): void {
    if (versionOf(atEntry(path, statsAt)) !== versionOf(stats)) throw changedFailure();
  }

  #rootOf(path: string): string | undefined {
    return workspaceOf(this.#kernel.configFor().workspaces, path)?.root;
  }

  /** Takes the path as it is if that exists, and otherwise without stray spaces, quotes or another form of accents. */
  #absolute(typed: string, near: string | undefined): string {
    const clean = typed.trim().replace(/^(["'])(.*)\1$/, '$2');
    const spellings = new Set([typed, clean, clean.normalize('NFC'), clean.normalize('NFD')]);
    const path = this.#anchor(expandPath(clean), near);
    if (spellings.size === 1) return path;
    const others = [...spellings].map((spelling) => this.#anchor(expandPath(spelling), near));
    return others.find((other) => this.#rootOf(realPath(other)) && isThere(other)) ?? path;
  }

  /** A relative path starts in the only workspace, or in the only one where it, or else its folder, exists. */
  #anchor(path: string, near: string | undefined): string {
    if (isAbsolute(path)) return resolve(path);
    const outermost = this.outermost.filter((root) => isWithin(root, near ?? root));
    if (outermost.length === 0) throw new Failure('denied', 'The owner has declared no workspace.');
    const all = outermost.map((root) => resolve(root, path));
    const inside = all.filter((candidate) => this.#rootOf(candidate));
    const [first, second] =
      [inside.filter(isThere), inside.filter((candidate) => isThere(dirname(candidate))), inside].find(
        (found) => found.length > 0,
      ) ?? all.slice(0, 1);
    if (first !== undefined && second === undefined) return first;
    const message = 'There are several workspaces, and this path fits more than one. Give an absolute path.';
    throw new Failure('invalid_input', message, fileNames(outermost.join('\n')));
  }
}
