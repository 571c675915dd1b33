// Ten agents at once in one browser, and the memory of the host and the worker over 2,000 actions.
import { processesOf, residentMb } from '../test/support/processes.js';
import { ref, World } from '../test/support/stage.js';

const agentCount = 10;
const actions = Number(process.argv[2] ?? 2000);
const page = `<input id=note aria-label=Note>
  <button onclick="fetch('/said', { method: 'POST', body: location.search + ' ' + note.value })">Say</button>`;

const world = new World();
try {
  const site = await world.site({ '/': page }, 'act');
  const agents = await Promise.all(
    Array.from({ length: agentCount }, async (_, id) => {
      const agent = await world.agent();
      const view = await agent.ok('browser_navigate', { url: `${site.origin}/?${id}` });
      return { ...agent, id, note: ref(view, 'Note'), say: ref(view, 'Say') };
    }),
  );

  let sent = 0;
  let foreignReplies = 0;
  /** Shares `count` actions among the agents, each of which types its own number and sends it. */
  const work = (count) =>
    Promise.all(
      agents.map(async ({ ok, id, note, say }) => {
        for (let round = 0; round < count / agentCount / 2; round++) {
          const reply =
            (await ok('browser_type', { target: note, text: `agent${id}-${++sent}` })) +
            (await ok('browser_click', { target: say }));
          if ([...reply.matchAll(/agent(\d)-/g)].some(([, other]) => Number(other) !== id)) foreignReplies++;
        }
      }),
    );
  const roles = ['host', 'worker'];
  const memory = () => roles.map((role) => residentMb(processesOf(world, role)[0]));

  // Heaps grow to their working size first.
  await work(actions);
  const samples = [memory()];
  const started = performance.now();
  for (let quarter = 0; quarter < 4; quarter++) {
    await work(actions / 4);
    samples.push(memory());
  }
  const seconds = (performance.now() - started) / 1000;

  const received = site.posts().map(({ body }) => body);
  const crossed = received.filter((body) => !/^\?(\d) agent\1-\d+$/.test(body)).length + foreignReplies;
  const lost = sent - new Set(received).size;
  console.log(`${agentCount} agents, ${actions} actions: ${Math.round(actions / seconds)} actions a second`);
  console.log(
    `cross-talk: ${crossed}, lost: ${lost}, doubled: ${received.length - new Set(received).size} (target: 0 each)`,
  );
  for (const [index, role] of roles.entries()) {
    const series = samples.map((sample) => Math.round(sample[index]));
    console.log(`${role} memory, each ${actions / 4} actions: ${series.join(', ')} MB resident (target: flat)`);
  }
  if (crossed > 0 || lost > 0 || received.length !== sent) process.exitCode = 1;
} finally {
  await world.close();
}
