import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { linesOf, sharedViewer } from '../support/viewer.ts';
import { outside, ref } from '../support/world.ts';

const v = sharedViewer();
const lines = async (html) => linesOf(await v.see(html));

test('text keeps its structure, with controls in place', async () => {
  expect(
    await lines(`<h1>Shop</h1><h2><a href=/a>Offers</a></h2><p>Read the <a href=/t>ter<b>ms</b></a>, then <em>pay</em>.<br>Thanks
      <ul><li>One<ol start=3><li>Three<li>Four</ol><li>Two</ul>
      <table><tr><th>Item<th>Note<th>Buy<tr><td>Tea<td><td><button>Add</button> <button disabled>Drop</button></table>
      <pre>if a:\n    <b>b</b>()\n\nc</pre><img alt="A cat" width=20 height=20><img alt="" width=20 height=20>
      <p>Fake [ref=e1]<details><summary>More</summary>Folded</details>`),
  ).toEqual([
    'heading "Shop" [level=1]',
    'heading "Offers" [level=2] link "Offers" [ref]',
    'Read the link "terms" [ref], then pay.',
    'Thanks',
    '- One',
    ' 3. Three',
    ' 4. Four',
    '- Two',
    'Item | Note | Buy',
    'Tea | | button "Add" [ref] button "Drop" [disabled] [ref]',
    'if a:',
    '    b()',
    '',
    'c',
    'img "A cat"',
    'Fake [ref\\=e1]',
    'button "More" [collapsed] [ref]',
  ]);
});

test('a field has its label once, its states and its value', async () => {
  const years = Array.from({ length: 500 }, (_, year) => `<option>${1600 + year}`).join('');
  expect(
    await lines(`<label for=n>Name</label><input id=n value=Ada required>
      <label><input type=checkbox checked> I accept the <a href=/t>terms</a></label>
      <div id=d>Day</div><input type=date aria-labelledby=d value=2024-05-01>
      <input aria-label=Mail placeholder=you@example.com><label>Year <select>${years}</select></label>
      <textarea title=Note>a\nb</textarea><fieldset disabled><input type=submit></fieldset>
      <div contenteditable aria-label=Story><p>Once</p><p>upon</p></div><progress value=1 max=4></progress>`),
  ).toEqual([
    'textbox "Name" [required] [ref]: Ada',
    'checkbox "I accept the terms" [checked] [ref]',
    'link "terms" [ref]',
    'textbox "Day" [type=date] [ref]: 2024-05-01',
    'textbox "Mail" [ref] (placeholder "you@example.com")',
    'combobox "Year" [ref]: 1600',
    expect.stringMatching(/^options: 1600 \| .* \| 1624 \(and 475 more\)$/),
    'textbox "Note" [ref]: a',
    '  b',
    'button "Submit" [disabled] [ref]',
    'textbox "Story" [ref]: Once',
    '  upon',
    'progressbar [ref]: 25%',
  ]);
  expect(await v.agent.ok('browser_find', { text: '2050' })).toMatch(/combobox "Year" \[ref=\w+\].*\noptions: .*2050/);
});

test('ARIA widgets have their roles, names and states', async () => {
  expect(
    await lines(`<div role=tablist><div role=tab aria-selected=true>A</div><div role=tab aria-selected=false>B</div></div>
      <ul role=tree aria-label=Files><li role=treeitem aria-expanded=true>src<ul role=group><li role=treeitem>a.ts</ul></ul>
      <div role=slider aria-label=Volume aria-valuenow=3 aria-valuetext=Low style="height:9px"></div>
      <div role=checkbox aria-checked=mixed>All</div><div aria-disabled=true><span role=switch aria-checked=true>Wifi</span></div>
      <div role=combobox aria-label=Fruit aria-expanded=true>Fig</div><div role=listbox><div role=option>Pear</div></div>
      <table role=grid><tr><th aria-sort=ascending>Day<tr><td>1<td><a href=/2>2</a></table>
      <p><button aria-label=Close aria-pressed=true>Dismiss</button><p role=alert>Failed`),
  ).toEqual([
    'tablist [ref]',
    'tab "A" [selected] [ref]',
    'tab "B" [ref]',
    'tree "Files" [ref]',
    'treeitem "src" [expanded] [ref]',
    '  treeitem "a.ts" [ref]',
    'slider "Volume" [ref]: Low',
    'checkbox "All" [checked=mixed] [ref]',
    'switch "Wifi" [checked] [disabled] [ref]',
    'combobox "Fruit" [expanded] [ref]: Fig',
    'listbox [ref]',
    'option "Pear" [ref]',
    'grid [ref]',
    'columnheader "Day" [sort=ascending] [ref]',
    'gridcell "1" [ref] | link "2" [ref]',
    'button "Close" [pressed] [ref]: Dismiss',
    'alert: Failed',
  ]);
});

test('open and closed shadow roots are entered, and slots are read in their drawn order', async () => {
  const page = await v.see(`<div id=a><i slot=x>Slotted</i><i>Unslotted</i></div><x-b id=b></x-b><script>
    a.attachShadow({ mode: 'open' }).innerHTML = 'Before <slot name=x></slot> <slot name=y>fallback</slot>';
    const root = b.attachShadow({ mode: 'closed' });
    root.innerHTML = '<p><label for=i>Inner</label><input id=i><span>Deep</span>';
    root.querySelector('span').addEventListener('click', () => fetch('/deep'));</script>`);
  expect(linesOf(page)).toEqual(['Before Slotted fallback', 'textbox "Inner" [ref]', 'clickable "Deep" [ref]']);
  await v.agent.ok('browser_click', { target: ref(page, 'Deep') });
  await expect.poll(() => v.site.requests.at(-1).url).toBe('/deep');
});

test('a hidden native control under a styled label is listed once', async () => {
  const hidings = [
    'display:none',
    'opacity:0',
    'position:absolute;left:-999px',
    'position:absolute;clip:rect(0 0 0 0)',
  ];
  const boxes = hidings.map(
    (style, n) => `<p><input type=checkbox id=c${n} style="${style}"><label for=c${n}>Box ${n}</label>`,
  );
  expect(
    await lines(`${boxes.join('')}<p><label style="cursor:pointer"><input type=radio hidden checked><b>Red</b></label>
      <p><label>Photo<input type=file hidden></label><input name=trap style="position:absolute;left:-999px">
      <div style="opacity:0"><label><input type=checkbox>Unseen</label></div>`),
  ).toEqual([
    ...hidings.map((_, n) => `checkbox "Box ${n}" [ref]`),
    'radio "Red" [checked] [ref]',
    'button "Photo" [type=file] [ref]',
  ]);
});

test('an element that only has a listener gets a ref, and a delegation root does not', async () => {
  expect(
    await lines(`<div id=app><h1>App</h1><table><tr id=row><td>Ada<td>36<td><button>Edit</button><tr><td>Bob<td>41</table>
      <p><span id=late>Listener</span><p><span id=prop>Property</span><p><span onclick="void 0">Attribute</span>
      <p><span style="cursor:pointer"><b>Pointer</b></span><p><span id=gone>Removed</span>
      <ul id=list><li>Item</ul><div draggable=true>Card</div><div id=zone>Bin</div></div><script>
      const f = () => {};
      for (const each of [app, row, late, gone, list, document.body]) each.addEventListener('click', f);
      gone.removeEventListener('click', f);
      prop.onclick = f;
      zone.addEventListener('drop', f);</script>`),
  ).toEqual([
    'heading "App" [level=1]',
    'clickable "Ada | 36" [ref]',
    'button "Edit" [ref]',
    'Bob | 41',
    'clickable "Listener" [ref]',
    'clickable "Property" [ref]',
    'clickable "Attribute" [ref]',
    'clickable "Pointer" [ref]',
    'Removed',
    '- clickable "Item" [ref]',
    'draggable "Card" [ref]',
    'dropzone "Bin" [ref]',
  ]);
});

test.each(['parentNode', 'firstChild', 'nextSibling', 'ariaLabel'])(
  'a form with a field named %s works',
  async (name) => {
    const page = await v.see(
      `<form action=/sent><b>Before</b><input name=${name} title=A><button>Go</button></form><p>After`,
    );
    expect(linesOf(page)).toEqual(['Before', 'textbox "A" [ref]', 'button "Go" [ref]', 'After']);
    await v.agent.ok('browser_type', { target: ref(page, 'A'), text: 'abc', submit: true });
    expect(v.site.requests.at(-1).url).toBe(`/sent?${name}=abc`);
  },
);

test('a page that reuses the names of built-ins still works, and is still seen', async () => {
  expect(
    await lines(`<form aria-label=Trip><header>Go</header><input name=matches title=A><input name=children title=B></form>
      <span id=map>Zoom</span><script>var Map = 1, Set = 2, Element = {};
      map.addEventListener('click', () => {}); map.append(' in')</script>`),
  ).toEqual([
    'form "Trip" [ref]',
    'banner [ref]',
    'Go',
    'textbox "A" [ref]',
    'textbox "B" [ref]',
    'clickable "Zoom in" [ref]',
  ]);
});

test('a React component library reads as what it shows, also while it animates', async () => {
  const entry = fileURLToPath(new URL('../fixtures/dashboard.jsx', import.meta.url));
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    write: false,
    jsx: 'automatic',
  });
  v.site.routes['/dashboard.js'] = (_, response) => response.end(outputFiles[0].text);
  await v.open('<div id=root></div><script src=/dashboard.js></script>');
  await v.agent.ok('browser_wait_for', { text: 'Orders', time: 30 });
  const page = await v.agent.ok('browser_snapshot');
  expect(linesOf(page)).toEqual([
    'tablist [ref]',
    'tab "Orders" [selected] [ref]',
    'tab "People" [ref]',
    'textbox "Name" [ref]: Ada',
    'As on the card',
    'combobox "Size" [collapsed] [ref]: Medium',
    'combobox "City" [collapsed] [ref]',
    'button "Open" [ref]',
    'checkbox "Gift wrap" [checked] [ref]',
    'switch "Alerts" [ref]',
    'slider "Volume" [ref]: 30',
    'radio "1 Star" [checked] [ref]',
    'radio "2 Stars" [ref]',
    'button "Urgent" [ref]',
    'clickable [ref]',
    'heading "Shipping" [level=3] button "Shipping" [collapsed] [ref]',
    'clickable "Plain card" [ref]',
    'clickable "Tea | 4.50" [ref]',
    'button "Ask" [ref]',
  ]);
  const opened = await v.agent.ok('browser_click', { target: ref(page, 'Ask') });
  expect(opened).toContain('+ dialog "Are you sure?" [modal]');
});

const hidings = [
  'display:none',
  'visibility:hidden',
  'opacity:0',
  'filter:opacity(0)',
  'color:transparent',
  'color:#fefefe',
  'color:oklch(1 0 0)',
  'color:#123;background:#123',
  'font-size:0',
  'font-size:1px',
  'transform:scale(0)',
  'height:0;overflow:hidden',
  'position:absolute;left:-9999px',
  'position:absolute;top:-9999px',
  'position:fixed;top:200vh',
  'text-indent:-9999px',
  'position:absolute;width:1px;height:1px;overflow:hidden',
  'position:absolute;clip:rect(0 0 0 0)',
  'clip-path:inset(50%)',
];

test('text that a person cannot see is in no view, and is counted', async () => {
  const tags = [...'SECRET'].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join('');
  await v.open(`<title>T${tags}</title>${hidings.map((style) => `<div style="${style}">SECRET</div>`).join('')}
    <p>Plain${tags}<p><a href=/d>Docs<span style="font-size:0">SECRET</span></a><a href=/x style="opacity:0">SECRET</a>`);
  const views = [
    await v.agent.ok('browser_snapshot'),
    await v.agent.ok('browser_read'),
    await v.agent.ok('browser_find', { regex: 'plain|secret' }),
  ];
  for (const view of views) {
    expect(view).toContain('Plain');
    expect(view).not.toMatch(/SECRET|[\u{e0000}-\u{e007f}]/u);
    expect(outside(view)).toContain(`Hidden text was left out (${hidings.length + 3} pieces).`);
  }
  expect(await v.agent.call('browser_wait_for', { text: 'SECRET', time: 0 })).toMatch(/^error\[timeout\]/);
});

test('text that a person can see is never lost', async () => {
  const dark = `data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'><rect width='9' height='9'/></svg>`;
  const cases = [
    `<div style="color:#fff;background:url(&quot;${dark}&quot;)">@</div>`,
    `<div style="position:relative"><img src="${dark}" width=300 height=40><b style="position:absolute;left:0;color:#fff">@</b></div>`,
    '<div class=shade><p style="color:#fff;position:relative">@</p></div>',
    '<p style="color:transparent;background:linear-gradient(red,blue) text">@',
    '<p style="color:#fff;text-shadow:0 0 2px #000">@',
    '<p style="color:#ccc">@',
    '<div style="visibility:hidden"><b style="visibility:visible">@</b></div>',
    '<div style="font-size:0"><b style="font-size:12px">@</b></div>',
    '<div style="height:0">@</div><br>',
    '<div style="height:0;overflow:hidden"><b style="position:absolute">@</b></div><br>',
    '<div style="height:30px;overflow:auto"><p style="margin-top:900px">@</div>',
    '<div id=pane style="height:30px;overflow:auto">@<p style="height:900px"></div><script>pane.scrollTop = 800</script>',
    '<div dir=rtl style="width:99px;overflow:auto"><p style="width:3000px;text-align:left">@</div>',
    '<div style="height:30px;overflow:auto;display:flex;flex-direction:column-reverse"><p style="min-height:900px"><p>@</div>',
    '<p style="position:absolute;left:5000px">@</p>',
    '<p aria-hidden=true>@<div style="display:contents"></div>',
    '<svg width=200 height=30><text y=20>@</text></svg>',
    '<p class=badge data-text=@></p>',
    '<style>@keyframes in { from { opacity: 0 } }</style><p style="animation:in 9999s">@',
    '<p style="margin-top:3000px;opacity:0;transition:opacity 1s">@</p>',
    '<section style="content-visibility:auto">@</section>',
  ].map((html, n) => html.replace(/@(?!keyframes)/, `Seen${n}.`));
  const page = await v.see(`<style>.badge::after { content: attr(data-text) } .shade { position: relative }
    .shade::before { content: ''; position: absolute; inset: 0; background: #000 }</style>
    ${'<i></i>'.repeat(400)}${cases.join('')}<p>👩‍👩‍👧 🏴󠁧󠁢󠁳󠁣󠁴󠁿<script>scrollTo(0, 2000)</script>`);
  expect(cases.filter((_, n) => !page.includes(`Seen${n}.`))).toEqual([]);
  expect(page).toContain('👩‍👩‍👧 🏴󠁧󠁢󠁳󠁣󠁴󠁿');
  expect(page).toMatch(/^scrollable \[ref=\w+\]\nSeen10/m);
  expect(outside(page)).not.toContain('Hidden');
});

test('labels for screen readers name their controls', async () => {
  expect(
    await lines(`<style>.sr { position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0 0 0 0) }</style>
      <p><button><i aria-hidden=true>✕</i><span class=sr>Close</span></button><p><a href=/m>More<span class=sr> on cats</span></a>
      <p><label class=sr for=q>Query</label><input id=q><span hidden id=h>Help</span><button aria-labelledby=h>?</button>
      <p><button><svg width=9 height=9><title>Print</title></svg></button>`),
  ).toEqual([
    'button "Close" [ref]',
    'link "More on cats" [ref]',
    'textbox "Query" [ref]',
    'button "Help" [ref]',
    'button "Print" [ref]',
  ]);
});

test('unseen text does not come back as a name or a value', async () => {
  const clipped =
    '<span style="position:absolute;left:-9999px">Unseen words that go on and on, piece after piece</span>';
  expect(
    await lines(`<h2 style="color:#fff">Unseen</h2><h2>Title${clipped}</h2><p><a href=/a style="color:#fff">Unseen</a>
      <p><a href=/b style="font-size:0;display:block;height:20px;background:#000">Home</a>
      <p><a href=/c>More${clipped}${clipped}</a>
      <textarea title=A style="color:#fff">Unseen</textarea><input title=B style="opacity:0" value=Unseen>
      <p><svg><text y=20 fill=white>Unseen</text><text y=40 fill-opacity=0>Unseen</text></svg>
      <p><svg><rect width=99 height=40 /><text y=20 fill=white>On black</text></svg>
      <p>So <math><mi>x</mi><mo>=</mo><mn>1</mn></math>`),
  ).toEqual([
    'heading "Title" [level=2]',
    'link [ref]',
    'link "Home" [ref]',
    'link "More Unseen words that go on and on, piece after piece" [ref]',
    'textbox "A" [ref]',
    'textbox "B" [ref]',
    'On black',
    'So x = 1',
  ]);
  expect(await v.whole('browser_read')).not.toContain('Unseen');
});

test('the areas of an image map, and the items of a container that listens for them, can be clicked', async () => {
  const page = await v.see(`<div onclick="this.after('Item ' + event.target.dataset.id)">
      <div data-id=1>One</div><div data-id=2>Two</div></div>
    <img usemap=#m width=200 height=100 style="margin-top:2000px" src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">
    <map name=m onclick="this.after('At ' + event.target.alt)"><area alt=North href=#n coords=0,0,50,20>
      <area alt=South href=#s shape=circle coords=150,80,10></map>`);
  const click = (name) => v.agent.ok('browser_click', { target: ref(page, name) });
  expect(await click('link "South"')).toContain('At South');
  expect(await click('link "North"')).toContain('At North');
  expect(await click('clickable "Two"')).toContain('Item 2');
});

test('a menu that only a style sheet opens can be hovered', async () => {
  const page = await v.see(`<style>.menu ul { display: none } a:hover, .menu:hover > ul { display: block }</style>
    <div class=menu>Products<ul><li><a href=/tea>Tea</a></ul></div><p>Other`);
  const target = ref(page, 'hoverable "Products"');
  expect(await v.agent.ok('browser_hover', { target })).toContain('link "Tea"');
  expect(await v.agent.ok('browser_snapshot', { ref: target })).not.toContain('Other');
  expect(await v.agent.call('browser_wait_for', { text: 'Coffee', timeout: 100 })).toContain('within 0.1 s');
});

test('a cover is named by its words too, also if it is a form with a field named id', async () => {
  const page = await v.see(`<button>Go</button><form aria-label=Consent style="position:fixed;inset:0">
    We use cookies<input type=hidden name=id><button>Fine</button></form>`);
  const reply = await v.agent.call('browser_click', { target: ref(page, 'Go') });
  expect(reply).toMatch(/^error\[covered\].*"Consent": We use cookies/s);
});

test('a password is masked in every view, also once it is revealed or used as a label', async () => {
  const page =
    await v.see(`<input id=a type=password aria-label=First value=hunter1><button aria-labelledby=a>x</button>
    <label><input type=checkbox> Keep <input type=password value=hunter2></label>
    <input id=c type=password value=hunter3><input style="-webkit-text-security:disc" value=hunter4>
    <button onclick="a.type = 'text'">Show</button><script>c.type = 'text'</script>`);
  const replies = [page, await v.agent.ok('browser_click', { target: ref(page, 'Show') })];
  replies.push(await v.agent.ok('browser_snapshot'), await v.agent.ok('browser_read'));
  expect(replies.join()).not.toContain('hunter');
  expect(replies[2].match(/••••••••/g)).toHaveLength(4);
  expect(await v.agent.ok('browser_find', { text: 'hunter' })).toMatch(/^No matches/);
});

test('a target limits the snapshot, and refs keep their elements', async () => {
  const page = await v.see('<nav><a href=/a>Home</a></nav><main><button>Go</button></main>');
  const part = await v.agent.ok('browser_snapshot', { target: ref(page.replace('main [', '"main" ['), 'main') });
  expect(linesOf(part)).toEqual(['main [ref]', 'button "Go" [ref]']);
  expect(ref(part, 'Go')).toBe(ref(page, 'Go'));
});
