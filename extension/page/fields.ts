import { Failure } from '../../protocol/errors.ts';
import { clip } from '../../protocol/text.ts';
import type { Untrusted } from '../../protocol/untrusted.ts';
import { isChecked, isDisabled, labelOf, rawValue, roleOf, shownValue } from './aria.ts';
import { fromPage, squeeze } from './dom.ts';

const refuse = (element: Element, why: string): Failure =>
  new Failure('not_actionable', why, fromPage(labelOf(element)));
const toggles = (element: Element): boolean => ['checkbox', 'radio', 'switch'].includes(roleOf(element) ?? '');

function wantsChecked(value: string): boolean {
  if (/^\s*(?:true|on|yes|checked|1)\s*$/i.test(value)) return true;
  if (/^\s*(?:false|off|no|unchecked|0)\s*$/i.test(value)) return false;
  throw new Failure('invalid_input', 'A checkbox or radio takes "true" or "false".');
}

function announce(element: Element): void {
  for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

export function select(element: Element, values: string[]): void {
  if (!(element instanceof HTMLSelectElement)) throw refuse(element, 'The element is not a select.');
  if (isDisabled(element)) throw refuse(element, 'The element is disabled.');
  const options = [...element.options].filter((option) => !isDisabled(option));
  const fold = (text: string): string => squeeze(text).toLowerCase();
  const chosen = values.map((value) => {
    const option =
      options.find((each) => each.value === value) ?? options.find(({ label }) => fold(label) === fold(value));
    if (option) return option;
    const labels = clip(options.map(({ label }) => label).join(' | '), 2000);
    throw new Failure('invalid_input', 'The select has no such option. It has:', fromPage(labels));
  });
  for (const option of element.options) option.selected = chosen.includes(option);
  announce(element);
}

export function prepareField(element: Element, value: string): 'insert' | 'click' | 'none' {
  if (isDisabled(element)) throw refuse(element, 'The element is disabled.');
  if (toggles(element)) return isChecked(element) === wantsChecked(value) ? 'none' : 'click';
  if (element instanceof HTMLSelectElement) {
    select(element, [value]);
    return 'none';
  }
  if (!(element instanceof HTMLElement)) throw refuse(element, 'The element does not take text.');
  element.focus();
  if (element instanceof HTMLInputElement && /^(?:date|time|month|week|range|color)/.test(element.type)) {
    element.value = value;
    announce(element);
    return 'none';
  }
  if (!element.matches(':read-write')) throw refuse(element, 'The element does not take text.');
  if (!element.matches(':focus')) throw refuse(element, 'The element would not take the focus.');
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) element.select();
  else getSelection()?.selectAllChildren(element);
  return 'insert';
}

/** What the field holds, if that is not `value`. */
export function readBack(element: Element, value: string): Untrusted | null {
  if (element instanceof HTMLSelectElement) return null;
  const holds = toggles(element) ? isChecked(element) === wantsChecked(value) : rawValue(element) === value;
  return holds
    ? null
    : fromPage(`${labelOf(element)}: ${toggles(element) ? isChecked(element) : clip(shownValue(element), 500)}`);
}
