import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { attempt } from '../../base/attempt.ts';
import type { Home } from '../../base/home.ts';
import { auditFile, lastSeqOf, segmentFiles, storedHead } from './files.ts';
import { type Outline, outlineOf } from './outline.ts';
import { auditBatches } from './read.ts';

/** Where records are missing or lines cannot be read. */
export interface Gap {
  /** The record that follows it. A gap at the end of the log has none. */
  next?: Outline;
  missing: number;
  unreadable: number;
}

export interface Reader {
  add(record: Outline): void;
  addGap(gap: Gap): void;
}

const probeBytes = 1 << 16;

/** The place of a line near the end of a file that is older than `since`, if it has one. */
function olderLine(path: string, since: string): number | undefined {
  const file = attempt(() => openSync(path, 'r'));
  if (file === undefined) return undefined;
  try {
    const [{ size }, bytes] = [fstatSync(file), Buffer.alloc(probeBytes)];
    for (let back = probeBytes, at = size; at > 0; back *= 2) {
      at = Math.max(0, size - back);
      const text = bytes.toString('latin1', 0, readSync(file, bytes, 0, probeBytes, at));
      const found = /(?<=^|\n)\{"v":1,"seq":\d+,"time":"([^"]+)"/.exec(text);
      if (found?.[1] && found[1] < since) return at + found.index;
    }
    return undefined;
  } finally {
    closeSync(file);
  }
}

/** A record of the file in which to begin, and the bytes of it to pass over. */
function startOf(home: Home, since: string): { from: number; skip: number } {
  const segments = segmentFiles(home).reverse();
  for (const [index, path] of [auditFile(home), ...segments].entries()) {
    const [skip, earlier] = [olderLine(path, since), segments[index]];
    if (skip !== undefined) return { from: earlier ? lastSeqOf(earlier) + 1 : 0, skip };
  }
  return { from: 0, skip: 0 };
}

/** Hands over the records from `since` on, oldest first, and the gaps among them. Older parts are not read. */
export async function readSince(home: Home, since: Date, reader: Reader): Promise<void> {
  // Read first: the host writes it after the record, so the log is never behind it.
  const end = storedHead(home)?.seq ?? 0;
  const time = since.toISOString();
  const { from, skip } = startOf(home, time);
  let [last, unreadable] = [0, 0];
  for await (const lines of auditBatches(home, from, skip)) {
    for (const line of lines) {
      const record = outlineOf(line);
      if (!record) {
        unreadable++;
        continue;
      }
      if (record.time >= time) {
        const missing = Math.max(0, record.seq - last - 1);
        if (missing + unreadable > 0) reader.addGap({ next: record, missing, unreadable });
        reader.add(record);
      }
      last = record.seq;
      unreadable = 0;
    }
  }
  if (end > last || unreadable > 0) reader.addGap({ missing: Math.max(0, end - last), unreadable });
}
