import { isControl, nameOf, roleOf, shownValue, statesOf } from './aria.ts';
import { squeeze } from './dom.ts';
import type { Refs } from './refs.ts';

const skipped = new Set(['script', 'style', 'noscript', 'template', 'head']);

/** The page as lines of running text, with its controls in place. Stops early once it has `budget` characters. */
export function render(
  root: Element,
  refs: Refs,
  budget = Number.POSITIVE_INFINITY,
): { lines: string[]; whole: boolean } {
  const lines: string[] = [];
  let line = '';
  let size = 0;
  const endLine = (): void => {
    const text = squeeze(line);
    if (text) lines.push(text);
    size += text.length;
    line = '';
  };

  function control(element: Element, role: string): void {
    const name = nameOf(element, role);
    const value = shownValue(element);
    const ownLine = role !== 'link' && role !== 'button';
    if (ownLine) endLine();
    line += ` ${role}${name && ` ${JSON.stringify(name)}`}${statesOf(element)} [ref=${refs.of(element)}]${value && `: ${value}`} `;
    if (ownLine) endLine();
    if (element instanceof HTMLSelectElement)
      lines.push(`options: ${[...element.options].map(({ label }) => label).join(' | ')}`);
  }

  function visit(node: Node, shown: boolean): void {
    if (size > budget) return;
    if (node instanceof Text && shown) line += node.data;
    if (!(node instanceof Element) || skipped.has(node.localName)) return;
    const { display, visibility } = getComputedStyle(node);
    if (display === 'none') return;
    const visible = visibility === 'visible';
    const block = node.localName === 'br' || !/^(?:inline|contents|table-cell)/.test(display);
    if (block) endLine();
    if (display === 'table-cell' && node.previousElementSibling) line += ' | ';
    const role = visible ? roleOf(node) : undefined;
    if (role && isControl(role)) control(node, role);
    else if (role === 'heading' && !node.querySelector('a,button')) {
      line += `heading ${JSON.stringify(nameOf(node, role))} [level=${node.getAttribute('aria-level') ?? node.localName.slice(1)}]`;
    } else if (role === 'img' || node.localName === 'iframe')
      line += ` ${role ?? 'frame'} ${JSON.stringify(nameOf(node, role))} `;
    else {
      const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
      for (const child of assigned.length > 0 ? assigned : (node.shadowRoot ?? node).childNodes) visit(child, visible);
    }
    if (block) endLine();
  }

  visit(root, true);
  endLine();
  return { lines, whole: size <= budget };
}
