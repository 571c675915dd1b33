// The first snapshot of a huge page, and how the time of all its cursors grows with the number of elements.
import assert from 'node:assert';
import { outside, ref, World } from '../test/support/stage.js';

const sizes = [12_500, 25_000, 50_000, 100_000];
const repeat = (count, item) => Array.from({ length: count }, (_, n) => item(n)).join('');

/** Each gives a page of that many elements. */
const kinds = {
  table: (elements) =>
    `<table>${repeat(elements / 10, (n) => `<tr><td>Row ${n}<td><a href=/${n}>Open</a><td><label><input type=checkbox> Pick</label><td><b>${n}</b><td>kg`)}</table>`,
  text: (elements) =>
    repeat(elements / 4, (n) => `<div><p>Paragraph <em>${n}</em> has a <a href=/${n}>link</a>.</p></div>`),
};
const ending = `<p><button onclick="this.after('Clicked')">Last</button>`;

async function timed(work) {
  const started = performance.now();
  const result = await work();
  return [Math.round(performance.now() - started), result];
}

const world = new World();
try {
  const site = await world.site({}, 'act');
  const agent = await world.agent();
  for (const [kind, page] of Object.entries(kinds)) {
    const times = [];
    for (const elements of sizes) {
      site.routes[`/${kind}${elements}`] = page(elements) + ending;
      await agent.ok('browser_navigate', { url: `${site.origin}/${kind}${elements}` });
      let [firstMs, reply] = await timed(() => agent.ok('browser_snapshot'));
      const [restMs] = await timed(async () => {
        for (let more; (more = /^more: cursor=(\w+)/m.exec(outside(reply))); ) {
          reply = await agent.ok('browser_snapshot', { cursor: more[1] });
        }
      });
      const [clickMs, clicked] = await timed(() => agent.ok('browser_click', { target: ref(reply, 'Last') }));
      assert.match(clicked, /Clicked/);
      times.push(firstMs + restMs);
      const target = elements === 100_000 ? ' (target: under 3000 ms)' : '';
      console.log(
        `${kind}, ${elements} elements: first snapshot ${firstMs} ms${target}, other cursors ${restMs} ms, click ${clickMs} ms`,
      );
    }
    const power = Math.log(times.at(-1) / times[0]) / Math.log(sizes.at(-1) / sizes[0]);
    console.log(`${kind}: the time of all cursors grows as elements^${power.toFixed(2)} (target: about 1)`);
  }
} finally {
  await world.close();
}
