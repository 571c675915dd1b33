import { closeSync, createReadStream, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Home } from '../home.ts';
import { type AuditRecord, emptyHead, type Head, hashHolds, parseRecord } from './record.ts';

export const auditFile = (home: Home): string => join(home.audit, 'audit.jsonl');

/** Every line of the log, oldest first. */
export async function* auditLines(home: Home): AsyncGenerator<string> {
  if (existsSync(auditFile(home))) yield* createInterface({ input: createReadStream(auditFile(home)) });
}

export function lastRecords(home: Home, count: number): AuditRecord[] {
  if (!existsSync(auditFile(home))) return [];
  const file = openSync(auditFile(home), 'r');
  try {
    const { size } = fstatSync(file);
    for (let window = 1 << 16; ; window *= 4) {
      const bytes = Buffer.alloc(Math.min(window, size));
      readSync(file, bytes, 0, bytes.length, size - bytes.length);
      const records = String(bytes)
        .split('\n')
        .flatMap((line) => parseRecord(line) ?? []);
      if (records.length >= count || window >= size) return records.slice(-count);
    }
  } finally {
    closeSync(file);
  }
}

export type Verification = { ok: true; records: number } | { ok: false; records: number; problem: string };

export async function verifyAudit(home: Home): Promise<Verification> {
  let head: Head = emptyHead;
  for await (const line of auditLines(home)) {
    const broken = (why: string): Verification => ({
      ok: false,
      records: head.seq,
      problem: `Record ${head.seq + 1} ${why}.`,
    });
    const record = parseRecord(line);
    if (!record) return broken('cannot be read');
    if (!hashHolds(line, record.hash)) return broken('was edited');
    if (record.prev !== head.hash || record.seq !== head.seq + 1) return broken('is missing or out of order');
    head = record;
  }
  return { ok: true, records: head.seq };
}
