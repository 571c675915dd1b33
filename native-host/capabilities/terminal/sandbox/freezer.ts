// Keeps one sandbox's processes stopped for as long as anything needs it.
import type { Stats } from 'node:fs';

export class Freezer {
  readonly #freeze: () => (() => void) | undefined;
  #frozen: { since: number; holders: number; thaw: () => void } | undefined;

  /** `freeze` returns what lets them go on, or undefined if they cannot be stopped. */
  constructor(freeze: () => (() => void) | undefined) {
    this.#freeze = freeze;
  }

  get isFrozen(): boolean {
    return this.#frozen !== undefined;
  }

  /** Whether they have been stopped since before this file was made. */
  predates(file: Stats | undefined): boolean {
    return this.#frozen !== undefined && file !== undefined && this.#frozen.since < file.birthtimeMs;
  }

  holdUntil(done: Promise<unknown>): void {
    const thaw = this.#frozen?.thaw ?? this.#freeze();
    if (!thaw) return;
    this.#frozen ??= { thaw, since: Date.now(), holders: 0 };
    const frozen = this.#frozen;
    frozen.holders++;
    void Promise.allSettled([done]).then(() => {
      if (--frozen.holders > 0) return;
      this.#frozen = undefined;
      thaw();
    });
  }
}
