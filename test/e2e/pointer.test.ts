import { describe, expect, test } from 'vitest';
import { playground } from '../support/playground.ts';

const g = playground();
const go = (style = '') => `<button style="${style}" onclick="saw('go', event.isTrusted)">Go</button>`;
const gap = '<div style="height:3000px"></div>';
const frame = (url, style = '') => `<iframe src="${url}" style="width:400px;height:250px;${style}"></iframe>`;

describe('a click lands', () => {
  test.each(
    Object.entries({
      'under a tall fixed header and a footer': `<div style="position:fixed;inset:0 0 40% 0;background:#fff">Header</div>
      <div style="position:fixed;inset:80% 0 0 0;background:#fff">Footer</div>${gap}${go()}${gap}`,
      'in a pane with its own scrollbar': `${gap}<div style="height:100px;overflow:auto">${gap}${go()}${gap}</div>`,
      'on a link that wraps': `<p style="width:20ch;font:16px/3 monospace">xxxxxxxxxxxxxxx <a href="#x" aria-label=Go
      onclick="saw('go', event.isTrusted)">one two</a> yyyyyyyyyyyyyyy`,
      'on the uncovered edge of a button': `${go('width:300px')}<div style="position:absolute;inset:0 auto auto 0;width:220px;height:60px"></div>`,
      'on a button taller than the window': go('height:4000px'),
      'in a closed shadow root, on slotted text': `<div id=host>Go</div><script>const root = host.attachShadow({ mode: 'closed' });
      root.innerHTML = '<button style="padding:0;border:0"><slot></slot></button>';
      root.firstChild.onclick = (event) => saw('go', event.isTrusted)</script>`,
      'on a row, not on the button in its middle': `<div role=button aria-label=Go style="width:300px;text-align:center"
      onclick="saw('go', event.isTrusted)"><button onclick="saw('inner')">Inner</button></div>`,
      'once the button is enabled': `${go()}<script>const b = document.querySelector('button'); b.disabled = true;
      setTimeout(() => { b.disabled = false }, 700)</script>`,
      'once a spinner has gone': `${go()}<div id=s style="position:fixed;inset:0"></div><script>setTimeout(() => s.remove(), 700)</script>`,
      'once the button has slid into place': `<style>@keyframes in { from { margin-left: 600px } }</style>
      <button style="animation:in 1s linear" onclick="saw('go', this.offsetLeft < 20)">Go</button>`,
      'on a button that pulses for ever': `<style>@keyframes p { to { scale: 1.1 } }</style>${go('animation:p .3s infinite')}`,
    }),
  )('%s', async (_, html) => {
    const page = await g.open(html);
    await page.click('Go');
    expect(page.seen).toEqual(['go true']);
  });

  test.each([
    ['plain', ''],
    ['padded', 'border:20px solid;padding:30px'],
    ['scaled', 'transform:scale(.5);transform-origin:0 0'],
    ['turned', 'rotate:25deg;scale:.8;margin:80px'],
    ['zoomed', 'zoom:1.5'],
  ])('in nested, scrolled, cross-origin frames that are %s', async (_, style) => {
    const inner = g.serve(`${gap}${go('margin-left:200px')}${gap}`);
    const middle = g.serve(`${gap}${frame(inner, 'width:300px;height:150px')}${gap}`, g.other);
    const page = await g.open(`${gap}<div style="transform:translateX(40px)">${frame(middle, style)}</div>${gap}`);
    await page.click('Go');
    expect(page.seen).toEqual(['go true']);
  });

  test('on what is drawn for a hidden checkbox or radio, not on the link in its label', async () => {
    const page = await g.open(`<form onchange="saw(event.target.name, event.target.checked)">
      <label><input type=checkbox name=a style="display:none">I <a href=/terms>accept the many terms</a> here</label>
      <input type=radio name=b id=b style="position:absolute;left:-9999px"><label for=b>Express</label></form>`);
    await page.click('checkbox "');
    await page.click('radio "Express"');
    expect(page.seen).toEqual(['a true', 'b true']);
  });

  test('twice, with another button, or with a key held', async () => {
    const page = await g.open(`<button ondblclick="saw('double')" oncontextmenu="saw('menu')"
      onclick="event.shiftKey && saw('shift')">Go</button>`);
    await page.click('Go', { doubleClick: true });
    await page.click('Go', { button: 'right' });
    await page.click('Go', { modifiers: ['shift'] });
    expect(page.seen).toEqual(['double', 'menu', 'shift']);
  });
});

describe('a click that cannot land says so', () => {
  test('naming the banner, in the page or around a frame', async () => {
    const banner = `<div role=dialog aria-label="Cookie notice" style="position:fixed;inset:0" onclick="saw('banner')"><p>Hi</div>`;
    for (const content of [go(), frame(g.serve(go(), g.other))]) {
      const page = await g.open(content + banner);
      expect(await page.call('click', 'Go')).toMatch(/^error\[covered\].*Cookie notice/s);
      expect(page.seen).toEqual([]);
    }
  });

  test('when the button stays disabled', async () => {
    const page = await g.open(`<div role=button aria-disabled=true onclick="saw('go')">Go</div>`);
    expect(await page.call('click', 'Go')).toMatch(/^error\[not_actionable\].*disabled/);
    expect(page.seen).toEqual([]);
  });

  test('when the list was drawn again', async () => {
    const page = await g.open(`<div id=list>${go()}</div><button onclick="list.innerHTML += ''">Redraw</button>`);
    const target = await page.find('Go');
    await page.click('Redraw');
    expect(await g.agent.call('browser_click', { target })).toMatch(/^error\[stale_ref\]/);
    expect(page.seen).toEqual([]);
  });

  test('when the button jumps away between press and release, and is not pressed again', async () => {
    const page = await g.open(
      `<button onmousedown="saw('down'); this.style.marginTop = '200px'" onclick="saw('go')">Go</button>`,
    );
    expect(await page.call('click', 'Go')).toMatch(/^error\[not_actionable\].*moved away/);
    expect(page.seen).toEqual(['down']);
  });
});

describe('the reply', () => {
  test('holds the result of a request and of a timer that the click started', async () => {
    g.home.routes['/slow'] = (_, response) => setTimeout(() => response.end('"Arrived"'), 300);
    const page = await g.open(`<p id=out></p><script>(function poll() { fetch('/slow?poll').then(poll) })()</script>
      <button onclick="setTimeout(async () => out.append(await (await fetch('/slow')).json()), 200)">Fetch</button>
      <button onclick="const x = new XMLHttpRequest(); x.open('GET', '/slow'); x.onload = () => out.append('Again'); x.send()">Old</button>`);
    const reply = await page.click('Fetch');
    expect(reply).toContain('Arrived');
    expect(reply).not.toContain('not been answered');
    expect(await page.click('Old')).toContain('Again');
  });

  test('does not wait for ever on a request', async () => {
    g.home.routes['/never'] = () => {};
    const page = await g.open(`<button onclick="fetch('/never')">Go</button><button>Other</button>`);
    expect(await page.click('Go')).toContain('not been answered');
    expect(await page.click('Other')).not.toContain('not been answered');
  });

  test('shows the page that a link in a frame leads to', async () => {
    g.other.routes['/next'] = (_, response) => setTimeout(() => response.end('<h1>Second step</h1>'), 300);
    const page = await g.open(frame(g.serve('<a href=/next>Next</a>', g.other)));
    expect(await page.click('Next')).toContain('Second step');
  });
});

test('hovering opens a menu, whose item can then be clicked', async () => {
  const page = await g.open(`<style>ul { display:none; margin:0 } nav:hover ul { display:block }</style>
    <nav><button>Products</button><ul><li>${go()}</ul></nav>`);
  expect(await page.ok('hover', 'Products')).toContain('"Go"');
  await page.click('Go');
  expect(page.seen).toEqual(['go true']);
});

describe('scrolling', () => {
  const list = `<div id=pane role=list aria-label=Rows tabindex=0 style="height:200px;overflow:auto"><div id=rows style="height:20000px;position:relative"></div></div>
    <script>(pane.onscroll = () => { const first = Math.floor(pane.scrollTop / 20); rows.innerHTML = Array.from({ length: 10 },
      (_, i) => \`<button style='position:absolute;height:20px;top:\${(first + i) * 20}px' onclick='saw(this.innerText)'>Row \${first + i}</button>\`).join('') })()</script>`;

  test('reaches the later rows of a list that draws only those in view, and says where it ends', async () => {
    const page = await g.open(list);
    expect(await g.agent.ok('browser_scroll', { direction: 'down' })).toContain('"Row 15"');
    expect(await page.ok('scroll', 'Row 15', { direction: 'bottom' })).toContain('"Row 999"');
    expect(await page.ok('scroll', 'Row 999', { direction: 'down' })).toContain('no further');
    await page.click('Row 998');
    expect(page.seen).toEqual(['Row 998']);
  });

  test('loads more of a feed, on a site that allows only reading', async () => {
    await g.open(
      `${gap}<p id=end>End</p><script>new IntersectionObserver(([{ isIntersecting }]) => isIntersecting &&
      fetch('/more').then(() => end.before('Older posts'))).observe(end)</script>`,
      g.readOnly,
    );
    expect(await g.agent.ok('browser_scroll', { direction: 'bottom' })).toContain('Older posts');
  });

  test('turns the wheel where there is no scrollbar', async () => {
    const page = await g.open(
      `<button style="width:300px;height:300px" onwheel="saw(event.deltaY, event.isTrusted)">Map</button>`,
    );
    await page.ok('scroll', 'Map', { direction: 'down', pixels: 120 });
    await expect.poll(() => page.seen).toEqual(['120 true']);
  });
});

describe('dragging', () => {
  const drag = async (page, from, to, by) =>
    g.agent.call('browser_drag', { startTarget: await page.find(from), endTarget: to && (await page.find(to)), ...by });
  const card = `<div role=button draggable=true ondragstart="event.dataTransfer.setData('text', 'card')">Card</div>`;
  const column = `<div role=button style="height:80px" ondragover="event.preventDefault()"
    ondrop="saw(event.dataTransfer.getData('text'), event.isTrusted)">Done</div>`;

  test.each([
    ['nearby', ''],
    ['far down the page', gap],
  ])('drops by HTML drag and drop, %s', async (_, between) => {
    const page = await g.open(card + between + column);
    expect(await drag(page, 'Card', 'Done')).not.toMatch(/^error/);
    expect(page.seen).toEqual(['card true']);
  });

  test('says so when the place takes no drop', async () => {
    const page = await g.open(`${card}<p><button>Wall</button>`);
    expect(await drag(page, 'Card', 'Wall')).toMatch(/^error\[not_actionable\].*no drop/);
  });

  test('moves what follows the pointer, onto an element or by pixels', async () => {
    const page = await g.open(`<button id=k style="position:absolute;left:0;top:0;width:40px;height:40px">Knob</button>
      <button style="position:absolute;left:290px;top:110px;width:20px;height:20px;z-index:-1;padding:0">Slot</button>
      <script>k.onpointerdown = (down) => { k.setPointerCapture(down.pointerId);
        k.onpointermove = (e) => e.buttons && Object.assign(k.style, { left: e.x - 20 + 'px', top: e.y - 20 + 'px' }) };
      k.onpointerup = () => saw(k.offsetLeft, k.offsetTop); k.onclick = () => saw('click')</script>`);
    await drag(page, 'Knob', 'Slot');
    await drag(page, 'Knob', undefined, { dx: -80 });
    expect(page.seen).toEqual(['280 100', '200 100']);
  });
});
