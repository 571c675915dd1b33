// How long an action takes, from an MCP client's call to its reply.
import { ref, World } from '../test/support/stage.js';

const rounds = 40;
const names = Array.from({ length: 10 }, (_, index) => `Field ${index}`);
const html = `<title>Form</title><button onclick="out.textContent = ++window.clicks">Count</button><p id=out></p>
  ${names.map((name) => `<p><label>${name} <input></label>`).join('')}
  <select aria-label=Size><option>S<option>L</select><script>clicks = 0</script>`;

const world = new World();
try {
  const site = await world.site({ '/': html }, 'act');
  const agent = await world.agent();
  const page = await agent.ok('browser_navigate', { url: site.origin });
  const fields = (round) => names.map((name) => ({ target: ref(page, name), value: `value ${round}` }));
  const cases = [
    ['click', 20, () => ['browser_click', { target: ref(page, 'Count') }]],
    ['type', 15, (round) => ['browser_type', { target: ref(page, 'Field 0'), text: `Ada Lovelace ${round}` }]],
    ['fill ten fields', 75, (round) => ['browser_fill_form', { fields: fields(round) }]],
    [
      'select',
      20,
      (round) => ['browser_select_option', { target: ref(page, 'Size'), values: [round % 2 ? 'S' : 'L'] }],
    ],
    ['press a key', 15, () => ['browser_press_key', { key: 'a', target: ref(page, 'Field 1') }]],
  ];
  for (const [name, target, request] of cases) {
    const times = [];
    for (let round = 0; round < rounds; round++) {
      const started = performance.now();
      const reply = await agent.ok(...request(round));
      times.push(performance.now() - started);
      if (!reply.includes('What changed')) throw new Error(`${name} changed nothing: ${reply}`);
    }
    times.sort((one, other) => one - other);
    const [least, median] = [times[0], times[rounds / 2]].map((ms) => ms.toFixed(1));
    console.log(`${name}: median ${median} ms, least ${least} ms (target ${target} ms)`);
  }
} finally {
  await world.close();
}
