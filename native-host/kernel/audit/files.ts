// Where the log lies: closed segments, the file being written, and a copy of the chain's head outside their folder.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Home } from '../../base/home.ts';
import type { Head } from './record.ts';

export const auditFile = (home: Home): string => join(home.audit, 'audit.jsonl');

/** A closed segment is named after its last record. */
export const segmentFile = (home: Home, lastSeq: number): string =>
  join(home.audit, `audit-${String(lastSeq).padStart(12, '0')}.jsonl`);

export const lastSeqOf = (segment: string): number => Number(/(?:^|\/)audit-(\d{12})\.jsonl$/.exec(segment)?.[1]);

/** The closed segments that reach record `from`, oldest first. */
export const segmentFiles = (home: Home, from = 0): string[] =>
  (existsSync(home.audit) ? readdirSync(home.audit) : [])
    .filter((name) => lastSeqOf(name) >= from)
    .sort()
    .map((name) => join(home.audit, name));

export const headFile = (home: Home): string => join(home.state, 'audit.head');

/** Of fixed length, so that one write replaces it. */
export const headText = ({ seq, hash }: Head): string => `v1 ${String(seq).padStart(12, '0')} ${hash}\n`;

export function storedHead(home: Home): Head | undefined {
  const text = existsSync(headFile(home)) ? readFileSync(headFile(home), 'utf8') : '';
  const [, seq, hash] = /^v1 (\d{12}) ([0-9a-f]{64})\n$/.exec(text) ?? [];
  return hash ? { seq: Number(seq), hash } : undefined;
}
