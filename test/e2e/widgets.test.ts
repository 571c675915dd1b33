// The interactive patterns of the ARIA Authoring Practices, each by pointer and by keyboard.
import { describe, expect, test } from 'vitest';
import { patterns, script, virtualList } from '../fixtures/patterns.ts';
import { playground } from '../support/playground.ts';

const g = playground();
const clicks =
  (...names) =>
  async (page) => {
    for (const name of names) await page.click(name);
  };
const choose =
  (name, ...values) =>
  async (page) =>
    expect(await page.select(name, ...values)).not.toContain('different');
const dragBy = (name, dx) => async (page) => g.agent.ok('browser_drag', { startTarget: await page.find(name), dx });

/** The pattern, what its page reports last, the way by pointer, and the keys from the top of the page. */
const cases = [
  ['accordion', 'open Billing', clicks('Billing'), 'Tab Tab Enter'],
  ['breadcrumb', 'follow Shop', clicks('Shop'), 'Tab Tab Enter'],
  ['button', 'pressed true', clicks('Mute'), 'Tab Space'],
  ['carousel', 'slide 3', clicks('Next', 'Next'), 'Tab Enter Enter'],
  ['checkbox', 'checked true', clicks('Lettuce'), 'Tab Space'],
  ['combobox', 'chose Cherry', choose('Fruit', 'cherry'), 'Tab ArrowDown ArrowDown ArrowDown Enter'],
  ['editable combobox', 'chose Cherry', choose('Fruit', 'Cherry'), 'Tab c ArrowDown Enter'],
  ['dialog', 'closed yes', clicks('Open', 'Yes'), 'Tab Enter Tab Enter'],
  ['disclosure', 'open true', clicks('Details'), 'Tab Enter'],
  ['feed', 'pick Two', clicks('Two'), 'Tab PageDown Enter'],
  ['grid', 'pick D', clicks('D'), 'Tab ArrowRight ArrowDown Enter'],
  ['link', 'follow Help', clicks('Help'), 'Tab Enter'],
  ['listbox', 'selected Ham,Egg', choose('Toppings', 'Ham', 'Egg'), 'Tab Space End Space'],
  ['menu button', 'pick Copy', clicks('Actions', 'Copy'), 'Tab Enter ArrowDown Enter'],
  ['menubar', 'pick Copy', clicks('Edit', 'Copy'), 'Tab ArrowRight Enter ArrowDown Enter'],
  ['radio group', 'radio Deep', clicks('Deep'), 'Tab ArrowDown'],
  ['slider', 'value 22', dragBy('Heat', 20), 'Tab ArrowRight ArrowRight'],
  ['two-thumb slider', 'value 78', dragBy('Most', -20), 'Tab Tab ArrowLeft ArrowLeft'],
  ['spinbutton', 'value 21', clicks('Increase'), 'Tab ArrowUp'],
  ['switch', 'checked true', clicks('Alerts'), 'Tab Enter'],
  ['tabs', 'tab Two', clicks('Two'), 'Tab ArrowRight'],
  ['toolbar', 'pick Italic', clicks('Italic'), 'Tab ArrowRight Space'],
  ['tooltip', 'tip shown', (page) => page.ok('hover', 'Info'), 'Tab'],
  ['tree', 'pick Leaf', clicks('Branch', 'treeitem "Leaf"'), 'Tab ArrowRight ArrowDown Enter'],
  ['treegrid', 'pick Leaf', clicks('Branch', 'Leaf'), 'Tab ArrowRight ArrowDown Enter'],
  ['window splitter', 'value 21', dragBy('Divider', 10), 'Tab ArrowRight'],
];

describe.each(cases)('%s', (name, result, byPointer, keys) => {
  test.each([
    ['by pointer', byPointer],
    ['by keyboard', (page) => page.press(...keys.split(' '))],
  ])('%s', async (_, operate) => {
    const page = await g.open(script + patterns[name]);
    await operate(page);
    expect(page.seen.at(-1)).toBe(result);
  });
});

test('a slider is moved to a typed value, or says where it stopped', async () => {
  const page = await g.open(script + patterns.slider);
  expect(await page.type('Heat', '87')).not.toContain('different');
  expect(page.seen.at(-1)).toBe('value 87');
  expect(await page.type('Heat', '140')).toMatch(/different value.*"Heat": 100/s);
});

test('an option is found in a list that draws only the rows in view', async () => {
  const page = await g.open(script + virtualList);
  await page.select('Numbers', 'Number 77');
  expect(await page.call('select_option', 'Numbers', { values: ['Number 500'] })).toMatch(/^error\[invalid_input\]/);
  expect(page.seen).toEqual(['pick Number 77']);
});
