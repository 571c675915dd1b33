import { appendFileSync, openSync } from 'node:fs';
import { Emitter } from '../../protocol/async.ts';
import type { Home } from '../home.ts';
import { auditFile, lastRecords } from './read.ts';
import { chainLine, type Entry, emptyHead, type Head } from './record.ts';

/** The writing end of the log. Only the host has one. */
export class AuditLog {
  readonly appended = new Emitter<Entry & Head>();
  readonly #file: number;
  #head: Head;

  constructor(home: Home) {
    this.#head = lastRecords(home, 1)[0] ?? emptyHead;
    this.#file = openSync(auditFile(home), 'a', 0o600);
  }

  /** Throws if the record cannot be written, and so stops the action. Returns the record's number. */
  append(entry: Entry): number {
    const { line, head } = chainLine(entry, this.#head, new Date());
    appendFileSync(this.#file, `${line}\n`);
    this.#head = head;
    this.appended.emit({ ...entry, ...head });
    return head.seq;
  }
}
