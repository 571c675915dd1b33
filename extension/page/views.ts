import type { Outcome } from '../../protocol/driver.ts';
import { clip } from '../../protocol/text.ts';
import { fromPage, squeeze } from './dom.ts';
import type { Refs } from './refs.ts';
import { render } from './snapshot.ts';

const startLength = 4000;
const changesLength = 3000;

const heading = (): string => `page ${JSON.stringify(clip(squeeze(document.title), 200))} ${clip(location.href, 500)}`;

/** What the agent is shown of a document. It remembers the last view, to say what an action changed. */
export class Views {
  readonly #refs: Refs;
  #seen: string[] = [];

  constructor(refs: Refs) {
    this.#refs = refs;
  }

  snapshot(ref: string | undefined): Outcome {
    const lines = ref ? render(this.#refs.resolve(ref), this.#refs).lines : this.#look();
    return { shows: 'page', content: [fromPage(lines.join('\n'))] };
  }

  start(): Outcome {
    const { lines, whole } = render(document.documentElement, this.#refs, startLength);
    this.#seen = [heading(), ...lines];
    const [timing] = performance.getEntriesByType('navigation');
    const httpStatus = timing instanceof PerformanceNavigationTiming ? timing.responseStatus : undefined;
    return {
      shows: whole ? 'page' : 'start',
      content: [fromPage(clip(this.#seen.join('\n'), startLength * 2))],
      httpStatus,
    };
  }

  changes(): Outcome {
    const before = new Set(this.#seen);
    const after = new Set(this.#look());
    const added = [...after].filter((line) => !before.has(line)).map((line) => `+ ${line}`);
    const removed = [...before].filter((line) => !after.has(line)).map((line) => `- ${line}`);
    const text = clip([...added, ...removed].join('\n'), changesLength);
    return { shows: 'changes', content: text ? [fromPage(text)] : [] };
  }

  #look(): string[] {
    this.#seen = [heading(), ...render(document.documentElement, this.#refs).lines];
    return this.#seen;
  }
}
