// Files reach a page as bytes. The browser is never given a path, so it can read nothing that the gate did not.
import { Failure } from '../../protocol/errors.ts';
import type { UploadFile } from '../../protocol/transfer.ts';
import { listenFirst } from './dom.ts';

const isFileInput = (node: unknown): node is HTMLInputElement =>
  node instanceof HTMLInputElement && node.type === 'file';

/**
 * Puts files into a file input, or drops them on any other element. Returns why it could not, if so.
 * The driver also sends this function as source text, so it may name nothing outside itself.
 */
export function giveFiles(this: Element, files: UploadFile[]): 'disabled' | 'single' | 'ignored' | null {
  const dataTransfer = new DataTransfer();
  for (const { name, type, data } of files) {
    const text = atob(data);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    dataTransfer.items.add(new File([bytes], name, { type }));
  }
  const init = { bubbles: true, composed: true };
  if (this instanceof HTMLInputElement && this.type === 'file') {
    if (this.matches(':disabled')) return 'disabled';
    if (files.length > 1 && !this.multiple) return 'single';
    this.files = dataTransfer.files;
    for (const type of ['input', 'change']) this.dispatchEvent(new Event(type, init));
    return null;
  }
  const unheeded = ['dragenter', 'dragover', 'drop'].map((type) =>
    this.dispatchEvent(new DragEvent(type, { ...init, cancelable: true, dataTransfer })),
  );
  return unheeded.at(-1) ? 'ignored' : null;
}

function onlyInputIn(root: ParentNode): HTMLInputElement | undefined {
  const [only, other] = root.querySelectorAll<HTMLInputElement>('input[type=file i]');
  return other ? undefined : only;
}

export function onlyFileInput(): Element {
  const input = onlyInputIn(document);
  if (input) return input;
  throw new Failure('invalid_input', 'No file chooser is open. Give as target the file field, or its button.');
}

/** The file input that an element is, labels or holds. */
export function fileInputOf(element: Element): HTMLInputElement | undefined {
  const control = element.closest('label')?.control;
  return [element, control].find(isFileInput) ?? onlyInputIn(element);
}

/** Catches the file input that a button's script clicks, in frames where DevTools would not report the chooser. */
export class ChooserTrap {
  #isSet = false;
  #caught: Element | undefined;

  constructor() {
    listenFirst(['click'], (event) => {
      const [target] = event.composedPath();
      if (!this.#isSet || !isFileInput(target)) return;
      event.preventDefault();
      this.#caught = target;
    });
  }

  /** Sets or lifts the trap, and returns what it has caught since the last call. */
  set(isSet: boolean): Element | undefined {
    const caught = this.#caught;
    this.#isSet = isSet;
    this.#caught = undefined;
    return caught;
  }
}
