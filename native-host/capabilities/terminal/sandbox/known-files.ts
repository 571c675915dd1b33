// The protected files that are in a workspace by right, with copies from which a changed one is put back.
import { readlinkSync, symlinkSync } from 'node:fs';
import { attempt } from '../../../base/attempt.ts';
import { blobId } from '../../files/git/index-file.ts';
import { readFile } from '../../files/git/state.ts';
import { atEntry, replaceFile, withFolders } from '../../files/workspace/folder.ts';
import type { Blob } from '../git/repository.ts';
import { type Found, stampOf } from './scan.ts';

/** A larger one has no copy, and so is always mounted read-only. */
export const maxCopyBytes = 1_000_000;

export interface Version {
  /** Empty if it changed so lately that another change could bear the same time. */
  stamp: string;
  isLink: boolean;
  mode: number;
  hasOtherNames: boolean;
  /** A file's content or a symlink's target. */
  bytes: Buffer | undefined;
}

/** The version at `item` now. It is `known` itself if nothing has changed. */
export function versionOf({ path, role, stats }: Found, known: Version | undefined): Version {
  const stamp = stampOf(stats);
  if (known?.stamp === stamp) return known;
  const isLink = stats?.isSymbolicLink() ?? false;
  const bytes = isLink
    ? attempt(() => atEntry(path, (entry) => readlinkSync(entry, 'buffer')))
    : role && stats?.isFile()
      ? readFile(path, maxCopyBytes)
      : undefined;
  const isSettled = !bytes || Date.now() - (stats?.ctimeMs ?? 0) > 20;
  const hasOtherNames = stats?.isFile() === true && stats.nlink > 1;
  const version = { stamp: isSettled ? stamp : '', isLink, mode: (stats?.mode ?? 0) & 0o777, hasOtherNames, bytes };
  const isSame = bytes && known?.bytes?.equals(bytes) && known.isLink === isLink && known.mode === version.mode;
  return known && isSame ? Object.assign(known, version) : version;
}

/** What git may call this version: by either hash, and with the line ends that a checkout can change. */
export function blobsOf(name: string, { bytes, isLink }: Version): Blob[] {
  const texts = bytes ? [bytes, Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1')] : [];
  const ids = texts.flatMap((text) => [blobId(text), blobId(text, '0'.repeat(64))]);
  return [...new Set(ids)].map((id) => ({ name, id, mode: isLink ? '120000' : '100644' }));
}

export async function putVersion(path: string, { bytes, isLink, mode }: Version): Promise<void> {
  if (!bytes) return;
  await withFolders(path, async () => {
    if (isLink) atEntry(path, (entry) => symlinkSync(bytes, entry));
    else await replaceFile(path, bytes, { mode });
  });
}
