import { closeSync, existsSync, fstatSync, openSync, readSync, statSync } from 'node:fs';
import type { Home } from '../../base/home.ts';
import { breathe, isTurnOver } from '../../base/pace.ts';
import { auditFile, segmentFiles } from './files.ts';
import { type AuditRecord, parseRecord } from './record.ts';

/**
 * Each line is decoded by itself, so that one that is kept does not keep its whole batch in memory. An unfinished line
 * at the end of the file being written is left out: it is being written, or a crash tore it.
 */
async function* linesOf(file: number, start: number, isActive = false): AsyncGenerator<string[]> {
  for (let [buffer, at] = [Buffer.alloc(1 << 16), start]; ; ) {
    const bytes = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, at));
    const lines: string[] = [];
    let done = 0;
    for (let end = bytes.indexOf(10); end >= 0; end = bytes.indexOf(10, done)) {
      lines.push(bytes.toString('utf8', done, end));
      done = end + 1;
    }
    at += done;
    if (done > 0) yield lines;
    else if (bytes.length === buffer.length) buffer = Buffer.alloc(buffer.length * 2);
    else {
      if (bytes.length > 0 && (!isActive || parseRecord(String(bytes)))) yield [String(bytes)];
      return;
    }
    if (isTurnOver()) await breathe();
  }
}

/** The lines of the log in batches, oldest first, beginning `skip` bytes into the segment that holds record `from`. */
export async function* auditBatches(home: Home, from = 0, skip = 0): AsyncGenerator<string[]> {
  // Opened first, so that a rotation meanwhile neither hides nor repeats a segment.
  const active = existsSync(auditFile(home)) ? openSync(auditFile(home), 'r') : undefined;
  let start = skip;
  try {
    for (const segment of segmentFiles(home, from)) {
      if (active !== undefined && statSync(segment).ino === fstatSync(active).ino) break;
      const file = openSync(segment, 'r');
      try {
        yield* linesOf(file, start);
      } finally {
        closeSync(file);
      }
      start = 0;
    }
    if (active !== undefined) yield* linesOf(active, start, true);
  } finally {
    if (active !== undefined) closeSync(active);
  }
}

/** Every line of the log, oldest first. */
export async function* auditLines(home: Home): AsyncGenerator<string> {
  for await (const lines of auditBatches(home)) yield* lines;
}

/** The last `length` bytes of a file, or all of it if it is shorter. */
export function tailOf(path: string, length: number): Buffer {
  if (!existsSync(path)) return Buffer.alloc(0);
  const file = openSync(path, 'r');
  try {
    const { size } = fstatSync(file);
    const bytes = Buffer.alloc(Math.min(length, size));
    readSync(file, bytes, 0, bytes.length, size - bytes.length);
    return bytes;
  } finally {
    closeSync(file);
  }
}

function lastOf(path: string, count: number): AuditRecord[] {
  for (let window = 1 << 16; ; window *= 4) {
    const bytes = tailOf(path, window);
    const records = String(bytes)
      .split('\n')
      .flatMap((line) => parseRecord(line) ?? []);
    if (records.length >= count || bytes.length < window) return records.slice(-count);
  }
}

export function lastRecords(home: Home, count: number): AuditRecord[] {
  let records: AuditRecord[] = [];
  for (const path of [auditFile(home), ...segmentFiles(home).reverse()]) {
    if (records.length < count) records = [...lastOf(path, count - records.length), ...records];
  }
  return records;
}
