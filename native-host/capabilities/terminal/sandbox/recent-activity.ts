// What one sandbox can have done between two looks at its workspace.
import type { Stats } from 'node:fs';
import type { Activity, Writes } from '../../../platform/sandbox.ts';

export class RecentActivity {
  /** Whether any of its processes has run since the look before the last. */
  hasRun = true;
  readonly #now: () => Activity | undefined;
  #earlier: Activity | undefined;
  #latest: Activity | undefined;
  #noted: Activity | undefined;
  #sampledAt = 0;
  /** While `hasRun` is false, none of its processes has run since then. */
  #asleepSince = Number.POSITIVE_INFINITY;

  constructor(now: () => Activity | undefined) {
    this.#now = now;
  }

  /** Before the workspace is read. */
  sample(): void {
    [this.#earlier, this.#latest] = [this.#latest, this.#now()];
    this.#sampledAt = Date.now();
  }

  /** After it was read. A change that the look before missed came after that look's sample. */
  note(): void {
    this.hasRun = !this.#earlier?.hasSleptSince();
    if (this.hasRun) this.#asleepSince = this.#sampledAt;
    this.#noted = this.hasRun ? this.#now() : this.#earlier;
  }

  /** Whether it was still asleep a moment ago. */
  get isStillAsleep(): boolean {
    return !this.hasRun && this.hasSleptSinceLook;
  }

  /** Whether it has slept since before this file was made, and so cannot have it open. */
  sleptThrough(file: Stats | undefined): boolean {
    return this.isStillAsleep && file !== undefined && this.#asleepSince < file.birthtimeMs;
  }

  get hasSleptSinceLook(): boolean {
    return this.#latest?.hasSleptSince() ?? false;
  }

  /** At the look before the last. */
  get wasBusy(): boolean {
    return this.#earlier?.isBusy ?? true;
  }

  /** Between the look before the last and the last. */
  hasWritten(how: keyof Writes): boolean {
    return (this.#earlier?.writes[how] ?? 0) !== this.#noted?.writes[how];
  }
}
