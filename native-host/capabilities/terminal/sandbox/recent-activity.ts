// What one sandbox can have done between two looks at its workspace.
import type { Activity, Writes } from '../../../platform/sandbox.ts';

export class RecentActivity {
  /** Whether any of its processes has run since the look before the last. */
  hasRun = true;
  readonly #now: () => Activity | undefined;
  #earlier: Activity | undefined;
  #latest: Activity | undefined;
  #noted: Activity | undefined;

  constructor(now: () => Activity | undefined) {
    this.#now = now;
  }

  /** Before the workspace is read. */
  sample(): void {
    [this.#earlier, this.#latest] = [this.#latest, this.#now()];
  }

  /** After it was read. A change that the look before missed came after that look's sample. */
  note(): void {
    this.hasRun = !this.#earlier?.hasSleptSince();
    this.#noted = this.hasRun ? this.#now() : this.#earlier;
  }

  /** Whether it was still asleep a moment ago. */
  get isStillAsleep(): boolean {
    return !this.hasRun && this.hasSleptSinceLook;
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
