import { computeAccessibleName, getRole } from 'dom-accessibility-api';
import { clip } from '../../protocol/text.ts';
import { squeeze } from './dom.ts';

const controlRoles = new Set(
  'button link textbox searchbox checkbox radio switch combobox listbox option menuitem menuitemcheckbox menuitemradio tab treeitem slider spinbutton'.split(
    ' ',
  ),
);

export function roleOf(element: Element): string | undefined {
  if (element instanceof HTMLInputElement && element.type === 'file') return 'button';
  if (element.localName === 'summary') return 'button';
  const role = getRole(element) ?? undefined;
  if (role) return role;
  const editable =
    element instanceof HTMLElement && element.isContentEditable && !element.parentElement?.isContentEditable;
  if (element instanceof HTMLInputElement || editable) return 'textbox';
  return element.hasAttribute('onclick') ? 'clickable' : undefined;
}

export const isControl = (role: string | undefined): boolean => role === 'clickable' || controlRoles.has(role ?? '');

export function nameOf(element: Element, role: string | undefined): string {
  const name = computeAccessibleName(element) || element.getAttribute('placeholder');
  return squeeze(name || (role === 'clickable' && element instanceof HTMLElement ? element.innerText : ''));
}

export const isDisabled = (element: Element): boolean =>
  element.matches(':disabled') || element.closest('[aria-disabled=true]') !== null;

export const isSecret = (element: Element): boolean =>
  element instanceof HTMLInputElement &&
  (element.type === 'password' || /password|cc-(?:number|csc)/.test(element.autocomplete));

export const isToggle = (element: Element): element is HTMLInputElement =>
  element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio');

export function isChecked(element: Element): boolean {
  return isToggle(element) ? element.checked : element.getAttribute('aria-checked') === 'true';
}

export function statesOf(element: Element): string {
  const states = [
    isChecked(element) && 'checked',
    isDisabled(element) && 'disabled',
    ...['expanded', 'selected', 'pressed'].map((state) => element.getAttribute(`aria-${state}`) === 'true' && state),
  ];
  return states.map((state) => (state ? ` [${state}]` : '')).join('');
}

export function rawValue(element: Element): string {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join(', ');
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLInputElement)
    return /^(?:checkbox|radio|button|submit|reset|image)$/.test(element.type) ? '' : element.value;
  return element instanceof HTMLElement && element.isContentEditable ? element.innerText.trim() : '';
}

export const shownValue = (element: Element): string =>
  isSecret(element) && rawValue(element) ? '••••••••' : rawValue(element);

export function labelOf(element: Element): string {
  const role = roleOf(element);
  const name = nameOf(element, role) || (role ? '' : squeeze(element.textContent ?? ''));
  return `${role ?? element.localName} ${JSON.stringify(clip(name, 100))}`;
}
