import { describe, expect, test } from 'vitest';
import { playground } from '../support/playground.ts';

const g = playground();
const logged = (type) => `on${type}="saw(event.type, this.value, event.isTrusted)"`;
const differs = 'holds a different value';

describe.each([
  ['alone', (html) => html],
  ['in a cross-origin frame', (html) => `<iframe width=600 height=400 src="${g.serve(html, g.other)}"></iframe>`],
])('a field %s', (_, place) => {
  test.each(['안녕하세요', 'مرحبا بالعالم', '👩‍👩‍👧 ok', '+1 & <b>', 'aa', 'x', ''])(
    'takes %j in place of its text',
    async (text) => {
      const page = await g.open(place(`<input aria-label=Name value=old ${logged('input')}>`));
      expect(await page.type('Name', text)).not.toContain(differs);
      expect(page.seen.at(-1)).toBe(`input ${text} true`);
    },
  );

  test('takes lines without Enter being pressed', async () => {
    const page = await g.open(
      place(`<textarea aria-label=Chat onkeydown="event.key === 'Enter' && saw('sent')" onkeyup="window.last = this.value"></textarea>
        <div contenteditable aria-label=Note id=n><p>Old <b>text</b></div><button onclick="saw(last); saw(n.innerText.replace(/\\n+/g, '|'))">Show</button>`),
    );
    expect(await page.type('Chat', 'one\r\ntwo', { slowly: true })).not.toContain(differs);
    expect(await page.type('Note', 'three\nfour')).not.toContain(differs);
    await page.click('Show');
    expect(page.seen).toEqual(['one\ntwo', 'three|four']);
  });

  test('that listens only for keys hears of the text', async () => {
    const page = await g.open(place(`<input aria-label=City onkeyup="saw(this.value, event.isTrusted)">`));
    await page.type('City', 'Oslo');
    expect(page.seen).toEqual(['Oslo true']);
  });

  test.each([
    ['date', '2031-02-28'],
    ['date', '2031-01-31'],
    ['time', '23:05'],
    ['datetime-local', '2031-12-01T08:30'],
    ['month', '2031-12'],
    ['week', '2031-W07'],
    ['range', '0'],
    ['range', '73'],
  ])('of type %s gets %s in one real change', async (type, text) => {
    const page = await g.open(place(`<input type=${type} aria-label=When ${logged('input')} ${logged('change')}>`));
    expect(await page.type('When', text)).not.toContain(differs);
    expect(page.seen).toEqual([`input ${text} true`, `change ${text} true`]);
  });

  test('that is a select gets its option in one real change', async () => {
    const page = await g.open(
      place(`<select aria-label=Size ${logged('change')}><option>S<option disabled>M<option value=l>Large<option>XL</select>
        <select multiple aria-label=Extras onchange="saw([...this.selectedOptions].map((o) => o.value), event.isTrusted)">
        <option selected>A<option>B<option>C</select>`),
    );
    await page.select('Size', ' large');
    await page.select('Size', 'S');
    await page.select('Extras', 'B', 'C');
    await page.select('Extras', 'A');
    expect(page.seen).toEqual(['change l true', 'change S true', 'B,C true', 'A true']);
  });
});

test('a select whose list is open, and a colour, take their values', async () => {
  const page = await g.open(`<select aria-label=Size onchange="saw(this.value)"><option>S<option>M<option>L</select>
    <input type=color aria-label=Tint onchange="saw(this.value)">`);
  await page.click('Size');
  await page.select('Size', 'L');
  await page.type('Tint', '#FF8800');
  expect(page.seen).toEqual(['L', '#ff8800']);
});

test('a value that the field cannot take is refused, and the old one stays', async () => {
  const page = await g.open(`<form oninput="saw('input')"><input type=date aria-label=Day value=2030-01-01>
    <input type=color aria-label=Tint value=#112233><input type=number aria-label=Count value=1><input readonly aria-label=Code>
    <select aria-label=Size><option>S<option disabled>M</select></form>`);
  expect(await page.call('type', 'Day', { text: '31/01/2031' })).toMatch(/^error\[invalid_input\].*YYYY-MM-DD/);
  expect(await page.call('type', 'Tint', { text: 'reddish' })).toMatch(/^error\[invalid_input\]/);
  expect(await page.call('type', 'Count', { text: 'ten' })).toMatch(/^error\[invalid_input\]/);
  expect(await page.call('type', 'Code', { text: '12' })).toMatch(/^error\[not_actionable\].*read-only/);
  expect(await page.call('select_option', 'Size', { values: ['XXL'] })).toMatch(/^error\[invalid_input\].*S \| M/s);
  expect(await page.call('select_option', 'Size', { values: ['M'] })).toMatch(/^error\[not_actionable\].*disabled/);
  expect(page.seen).toEqual([]);
});

test('the reply says what a field holds when that differs, and such a value is not submitted', async () => {
  const page = await g.open(`<form onsubmit="saw('sent'); return false"><input aria-label=Short maxlength=8></form>
    <input aria-label=Late oninput="setTimeout(() => { this.value = 'undone' }, 100)">`);
  expect(await page.type('Short', 'abcdefghijk')).toMatch(/different value.*"Short": abcdefgh\n/s);
  expect(await page.type('Late', 'mine')).toMatch(/different value.*"Late": undone/s);
  expect(await page.call('type', 'Short', { text: 'abcdefghijk', submit: true })).toMatch(/^error.*Enter was not/);
  expect(page.seen).toEqual([]);
});

test.each([
  [
    'builds its value from key presses',
    `onkeydown="event.preventDefault(); if (event.key.length === 1) this.value += event.key"`,
  ],
  ['takes one character at a time', `onbeforeinput="event.data?.length > 1 && event.preventDefault()"`],
])('a field that %s is typed into key by key', async (_, listener) => {
  const page = await g.open(`<input id=pin aria-label=Pin ${listener}><button onclick="saw(pin.value)">Show</button>`);
  expect(await page.type('Pin', '4711')).not.toContain(differs);
  await page.click('Show');
  expect(page.seen).toEqual(['4711']);
});

test.each([
  ['moves on at once', 'maxlength=1', 'next()'],
  ['moves on a moment later', 'maxlength=1', 'setTimeout(next, 20)'],
  ['does not move on', 'maxlength=1', ''],
  ['lets each box take the whole code', 'maxlength=6', 'next()'],
  ['has no length limit', 'style=width:30px', 'next()'],
])('a code goes into six boxes where the page %s', async (_, attribute, advance) => {
  const boxes = [1, 2, 3, 4, 5, 6].map((n) => `<input ${attribute} aria-label="Digit ${n}">`).join('');
  const page =
    await g.open(`<form oninput="const box = event.target, next = () => box.nextElementSibling?.focus(); ${advance}"
    onsubmit="saw([...this.elements].map((box) => box.value).join('.')); return false">${boxes}<input type=submit hidden value=""></form>`);
  expect(await page.type('Digit 1', '493817', { submit: true })).not.toContain(differs);
  expect(page.seen).toEqual(['4.9.3.8.1.7.']);
});

test('text is not typed twice into a field that turns it into tags, nor spilt into the next field', async () => {
  const page =
    await g.open(`<input aria-label=Tags oninput="if (this.value.endsWith(',')) { saw(this.value); this.before(this.value); this.value = '' }">
    <p><input aria-label=Zip maxlength=5><input aria-label=State maxlength=2 oninput="saw('spilt')">`);
  await page.type('Tags', 'red,');
  expect(await page.type('Zip', '12345-6789')).toContain(differs);
  expect(page.seen).toEqual(['red,']);
});

test('arguments may be spelt as other tools spell them', async () => {
  const page =
    await g.open(`<input aria-label=Name oninput="saw(this.value)"><select aria-label=Size onchange="saw(this.value)">
    <option>S<option>L</select><div style="height:3000px"></div>`);
  await g.agent.ok('browser_type', { ref: await page.find('Name'), element: 'the name', value: 42, submit: null });
  await g.agent.ok('browser_select_option', { ref: await page.find('Size'), value: 'L' });
  expect(await g.agent.ok('browser_scroll', { deltaY: 150 })).toContain('Scrolled to 150 of');
  expect(page.seen).toEqual(['42', 'L']);
});

describe('a form', () => {
  const fill = async (page, values) => {
    const fields = [];
    for (const [name, value] of Object.entries(values)) fields.push({ target: await page.find(name), value });
    return g.agent.call('browser_fill_form', { fields });
  };

  test('is filled across frames and closed shadow roots', async () => {
    const card = g.serve(`<input aria-label=Holder oninput="saw(this.value)">`, g.other);
    const page =
      await g.open(`<input aria-label=Name onchange="saw(this.value)"><iframe src="${card}"></iframe><div id=host></div>
      <script>host.attachShadow({ mode: 'closed' }).innerHTML = '<input aria-label=City oninput=saw(this.value)>' +
        '<label><input type=checkbox hidden onchange=saw(this.checked)>Gift</label>'</script>`);
    expect(await fill(page, { Name: 'Ada', Holder: 'A. L.', City: 'Oslo', Gift: true })).not.toMatch(
      /^error|different/,
    );
    expect(page.seen.toSorted()).toEqual(['A. L.', 'Ada', 'Oslo', 'true']);
  });

  test('reports a field that a later one has reset', async () => {
    const page = await g.open(
      `<input id=c aria-label=City><select aria-label=Land onchange="c.value = ''"><option>A<option>B</select>`,
    );
    expect(await fill(page, { City: 'Oslo', Land: 'B' })).toMatch(/different value.*"City"/s);
  });

  test('that is cut short by a dialog is not reported as filled', async () => {
    const page = await g.open(`<input type=checkbox aria-label=Rush onclick="alert('Costs more')">
      <input aria-label=Name oninput="saw('typed')">`);
    expect(await fill(page, { Rush: 'true', Name: 'Ada' })).toMatch(/^error\[dialog_open\].*rest was not done/);
    await g.agent.ok('browser_handle_dialog', { accept: true });
    expect(page.seen).toEqual([]);
  });
});

test('keys carry their codes and modifiers, however they are spelt', async () => {
  const page = await g.open(`<input aria-label=Keys onkeydown="/^(Control|Shift)$/.test(event.key) ||
    saw(event.key, event.code, event.keyCode, +event.ctrlKey, +event.shiftKey)">`);
  await page.ok('press_key', 'Keys', { key: 'ctrl+K' });
  await page.press('?', 'Control++', 'page down', 'Space', 'Shift+Tab');
  expect(page.seen).toEqual([
    'k KeyK 75 1 0',
    '? Slash 191 0 1',
    '+ Equal 187 1 1',
    'PageDown PageDown 34 0 0',
    '  Space 32 0 0',
    'Tab Tab 9 0 1',
  ]);
  expect(await g.agent.call('browser_press_key', { key: 'Hyper+x' })).toMatch(/^error\[invalid_input\]/);
});
