import pLimit from 'p-limit';
import type { History } from '../../../protocol/history.ts';
import type { Home } from '../../base/home.ts';
import { Ledger } from './ledger.ts';

const rowsPerGroup = 200;
/** After this long the span is cut anew, so that "the last hour" does not keep growing. */
const freshMs = 300_000;

/** The history for a panel, which asks again after each record. Only the new records are then read. */
export class HistoryFeed {
  readonly #home: Home;
  readonly #queue = pLimit(1);
  #known: { hours: number; made: number; ledger: Ledger } | undefined;

  constructor(home: Home) {
    this.#home = home;
  }

  read(hours: number, checkpoints: () => string[], rows = rowsPerGroup): Promise<History> {
    return this.#queue(async () => {
      const now = Date.now();
      const since = new Date(now - hours * 3_600_000);
      if (this.#known?.hours !== hours || now - this.#known.made > freshMs) {
        this.#known = { hours, made: now, ledger: new Ledger(since, rowsPerGroup) };
      }
      const { ledger } = this.#known;
      await ledger.read(this.#home);
      return ledger.history(new Set(checkpoints()), rows);
    });
  }
}
