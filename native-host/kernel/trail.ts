// What one agent has done on pages, kept in memory so that it can be saved as a recipe.
import { parseLocator } from '../../protocol/locators.ts';
import { webOrigin } from '../../protocol/text.ts';
import type { Untrusted } from '../../protocol/untrusted.ts';
import type { Effect } from '../policy/effects.ts';
import { isStepTool, maxSteps, type Step, targetsOf } from '../policy/recipes.ts';

const refsKept = 1000;

export interface Done extends Step {
  /** For each ref in the arguments, the locators that found its element alone. */
  locators: Record<string, string[]>;
  /** What went into fields for a password, token or card number. */
  secrets: string[];
}

export class Trail {
  #done: Done[] = [];
  readonly #locators = new Map<string, string[]>();

  /** The latest last. It keeps one more than a recipe can hold, by which a longer run is known. */
  get done(): readonly Done[] {
    return this.#done;
  }

  /** Call it before the action, which may take the element away. */
  saw(refs: string[], found: { ref: string; text: Untrusted }[]): void {
    for (const ref of refs) {
      this.#locators.delete(ref);
      const texts = found.flatMap((each) => (each.ref === ref ? each.text.text : []));
      this.#locators.set(ref, texts);
    }
    for (const ref of this.#locators.keys()) {
      if (this.#locators.size <= refsKept) break;
      this.#locators.delete(ref);
    }
  }

  note(tool: string, args: Record<string, unknown>, effects: readonly Effect[]): void {
    if (!isStepTool(tool) || (tool === 'browser_tabs' && args.action === 'list')) return;
    const inputs = effects.filter((effect) => effect.kind === 'input');
    const dialog = inputs.find(({ action }) => action === 'answer');
    const asksForSecret = /pass|\bpin\b|secret|token|code/i.test(dialog?.element ?? '');
    const secrets = inputs.flatMap(({ secret, secretByName, action, text }) => {
      const isText = action !== 'press' || /^(?:Shift\+)?.$/u.test(text ?? '');
      return text && isText && (secret || secretByName || asksForSecret) ? text : [];
    });
    const page = effects.find((effect) => effect.kind === 'input' || effect.kind === 'read');
    const refs = targetsOf(args).filter((target) => !parseLocator(target));
    const locators = Object.fromEntries(refs.map((ref) => [ref, this.#locators.get(ref) ?? []]));
    const on = webOrigin(page?.url ?? '');
    this.#done = [...this.#done.slice(-maxSteps), { tool, args, on, dialog: dialog?.element, locators, secrets }];
  }
}
