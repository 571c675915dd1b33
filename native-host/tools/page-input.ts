import * as z from 'zod';
import { isPaste, parseChord } from '../../extension/driver/keys.ts';
import { webOrigin } from '../../protocol/text.ts';
import { addressOf, inputTo, lookAtPage, report, target } from './page.ts';
import { defineTool } from './tool.ts';

const text = z.string().max(1_000_000);

/** Models often send a checkbox's or a number field's value unquoted. */
const fieldValue = z.preprocess(
  (value) => (['boolean', 'number'].includes(typeof value) ? String(value) : value),
  text,
);

const click = defineTool({
  name: 'browser_click',
  description: 'Click an element. Like all actions, returns what changed.',
  input: z.object({ target, doubleClick: z.boolean().optional(), button: z.enum(['left', 'right']).optional() }),
  readOnly: false,
  destructive: true,
  may: ['input', 'navigate', 'read'],
  look: ({ target }, context) => lookAtPage(context, [target]),
  effects: ({ doubleClick, button }, page) => {
    const [element] = page.elements;
    if (!element?.link || doubleClick || button === 'right') return [inputTo(page, element, 'click')];
    return [
      { kind: 'read', url: addressOf(page, element) },
      { kind: 'navigate', url: element.link.text, link: true },
    ];
  },
  run: async ({ target, doubleClick, button = 'left' }, context, { tab, elements }) => {
    const params = { ref: target, count: doubleClick ? 2 : 1, button };
    return report(
      await tab.goingTo(elements[0]?.link?.text, context, () => tab.drive('click', params, context.signal)),
    );
  },
});

const type = defineTool({
  name: 'browser_type',
  description: "Replace a field's value. Dates are YYYY-MM-DD. submit presses Enter.",
  input: z.object({ target, text, submit: z.boolean().optional() }),
  readOnly: false,
  destructive: true,
  may: ['input'],
  typed: ({ text }) => [text],
  look: ({ target }, context) => lookAtPage(context, [target]),
  effects: ({ text, submit }, page) => [
    inputTo(page, page.elements[0], 'type', text),
    ...(submit ? [{ ...inputTo(page, page.elements[0], 'press', 'Enter'), secret: false }] : []),
  ],
  run: async ({ target, text, submit = false }, { signal }, { tab }) =>
    report(await tab.drive('fill', { fields: [{ ref: target, value: text }], submit }, signal)),
});

const fillForm = defineTool({
  name: 'browser_fill_form',
  description: 'Set several fields. A checkbox or radio takes "true" or "false", a select its option.',
  input: z.object({
    fields: z
      .array(z.object({ target, value: fieldValue }))
      .min(1)
      .max(200),
  }),
  readOnly: false,
  destructive: true,
  may: ['input'],
  typed: ({ fields }) => fields.map(({ value }) => value),
  look: ({ fields }, context) =>
    lookAtPage(
      context,
      fields.map(({ target }) => target),
    ),
  effects: ({ fields }, page) => fields.map(({ value }, index) => inputTo(page, page.elements[index], 'type', value)),
  run: async (args, { signal }, { tab }) => {
    const fields = args.fields.map(({ target, value }) => ({ ref: target, value }));
    return report(await tab.drive('fill', { fields, submit: false }, signal));
  },
});

const selectOption = defineTool({
  name: 'browser_select_option',
  description: 'Choose options in a select, by label or value.',
  input: z.object({ target, values: z.array(text).min(1).max(1000) }),
  readOnly: false,
  destructive: true,
  may: ['input'],
  look: ({ target }, context) => lookAtPage(context, [target]),
  effects: ({ values }, page) => [inputTo(page, page.elements[0], 'select', values.join(', '))],
  run: async ({ target, values }, { signal }, { tab }) =>
    report(await tab.drive('select', { ref: target, values }, signal)),
});

const pressKey = defineTool({
  name: 'browser_press_key',
  description: 'Press a key, such as Enter, ArrowDown or Control+a.',
  input: z.object({ key: z.string().max(60) }),
  readOnly: false,
  destructive: true,
  may: ['input', 'paste'],
  typed: ({ key }) => [key],
  look: (_, context) => lookAtPage(context, [], true),
  effects: ({ key }, page) => {
    const press = inputTo(page, page.elements[0], 'press', key);
    return isPaste(parseChord(key)) ? [press, { kind: 'paste', url: press.url }] : [press];
  },
  run: async ({ key }, { signal }, page) => {
    const origin = webOrigin(addressOf(page, page.elements[0])) ?? '';
    return report(await page.tab.drive('press', { key, origin }, signal));
  },
});

const handleDialog = defineTool({
  name: 'browser_handle_dialog',
  description: 'Answer an open dialog.',
  input: z.object({ accept: z.boolean(), promptText: text.optional() }),
  readOnly: false,
  destructive: true,
  may: ['input', 'read'],
  look: (_, context) => lookAtPage(context),
  effects: ({ accept, promptText }, page) => [
    accept ? inputTo(page, undefined, 'answer', promptText) : { kind: 'read', url: page.url },
  ],
  run: async ({ accept, promptText }, { signal }, { tab }) =>
    report(await tab.drive('answerDialog', { accept, text: promptText }, signal)),
});

export const inputTools = [click, type, fillForm, selectOption, pressKey, handleDialog];
