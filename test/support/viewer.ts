import { beforeAll } from 'vitest';
import { outside, sharedWorld } from './world.ts';

/** Every page of a reply, by following its cursors. */
export async function allPages(agent, tool, args = {}) {
  const pages = [];
  let cursor;
  do {
    pages.push(await agent.ok(tool, cursor ? { cursor } : args));
    cursor = /^more: cursor=(\w+)/m.exec(outside(pages.at(-1)))?.[1];
  } while (cursor);
  return pages;
}

/** One agent for a file of tests, with its own site, a partner site in another process, and one not on the list. */
export function sharedViewer() {
  const world = sharedWorld();
  let count = 0;
  const viewer = {
    /** Opens `html` and returns the whole snapshot. */
    async see(html) {
      await viewer.open(html);
      return viewer.whole('browser_snapshot');
    },
    open(html) {
      const path = `/page-${++count}`;
      viewer.site.routes[path] = html;
      return viewer.agent.ok('browser_navigate', { url: viewer.site.origin + path });
    },
    whole: async (tool, args) => (await allPages(viewer.agent, tool, args)).join('\n'),
  };
  beforeAll(async () => {
    viewer.site = await world.site({}, 'act');
    viewer.partner = await world.site({}, 'act', 'localhost');
    viewer.stranger = await world.site({}, undefined, 'localhost');
    viewer.agent = await world.agent();
  });
  return viewer;
}

/** The lines inside a reply's envelopes, without the title line and with each ref reduced to `[ref]`. */
export const linesOf = (reply) =>
  [...reply.matchAll(/<untrusted source="[^"]*" id="(\w+)">\n([\s\S]*?)\n<\/untrusted id="\1">/g)]
    .flatMap((envelope) => envelope[2].replace(/\[ref=\w+\]/g, '[ref]').split('\n'))
    .filter((line) => !line.startsWith('page "'));
