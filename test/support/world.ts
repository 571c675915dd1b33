import { afterAll, onTestFinished } from 'vitest';
import { World } from './stage.js';

export * from './stage.js';

/** A world for one test. */
export function world() {
  const made = new World();
  onTestFinished(() => made.close());
  return made;
}

/** A world for a whole file, whose tests then share one browser. */
export function sharedWorld() {
  const made = new World();
  afterAll(() => made.close());
  return made;
}
