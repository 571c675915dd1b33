// A desktop with a window manager, on which the owner's keys and clicks are real ones.
import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { execa } from 'execa';
import { eventually } from './owner.ts';

/** DESKTOP_WM names another one to try, with its arguments. */
const windowManager = (process.env.DESKTOP_WM ?? 'openbox --sm-disable').split(' ');

/** Call before the host starts. */
export async function desktopOf(world) {
  // A server in another network namespace would take the same low number, and with it the socket's file.
  const number = `:${randomInt(100, 50_000)}`;
  // Without -noreset it restarts whenever its last client leaves, and drops a window manager that is just connecting.
  const flags = ['-displayfd', '1', '-noreset', '-nolisten', 'tcp', '-screen', '0', '1400x1000x24'];
  const server = spawn('Xvfb', [number, ...flags]);
  world.defer(() => server.kill());
  world.env.DISPLAY = `:${String((await once(server.stdout, 'data'))[0]).trim()}`;
  const options = { env: world.env, extendEnv: false };
  const start = (program, ...args) => {
    const child = spawn(program, args, { env: world.env, stdio: 'ignore' });
    world.defer(() => child.kill());
    return child;
  };
  const xdotool = async (...args) => (await execa('xdotool', args.map(String), options)).stdout;
  const property = async (...args) => (await execa('xprop', args, options)).stdout;
  /** Starts a program, and gives a way to read what it has printed. */
  const follow = (...command) => {
    const child = spawn('stdbuf', ['-oL', ...command], { env: world.env, stdio: ['ignore', 'pipe', 'ignore'] });
    world.defer(() => child.kill());
    let printed = '';
    child.stdout.on('data', (bytes) => {
      printed += bytes;
    });
    return () => printed;
  };
  const find = (name, evenHidden = false) =>
    eventually(() => xdotool('search', ...(evenHidden ? [] : ['--onlyvisible']), '--limit', 1, '--name', name));
  start(...windowManager);
  await eventually(() => xdotool('get_num_desktops'));

  return {
    start,
    xdotool,
    /** The window that has the keyboard. */
    focused: () => xdotool('getactivewindow'),
    /** The windows that are not minimized, from the bottom to the top. */
    stack: async () => {
      const all = (await property('-root', '_NET_CLIENT_LIST_STACKING')).match(/0x\w+/g) ?? [];
      const states = await Promise.all(all.map((id) => property('-id', id, 'WM_STATE').catch(() => '')));
      return all.filter((_, index) => states[index].includes('Normal')).map((id) => String(Number(id)));
    },
    /** From now on, notes each window that has the keyboard or is on top. */
    watchFront: async () => {
      const printed = follow('xprop', '-root', '-spy', '_NET_ACTIVE_WINDOW', '_NET_CLIENT_LIST_STACKING');
      await eventually(() => assert.match(printed(), /STACKING.*\n/));
      const fronts = /(?<=ACTIVE_WINDOW.*# )0x\w+|(?<=STACKING.*)0x\w+$/gm;
      return () => [...new Set(printed().match(fronts))].map((id) => String(Number(id)));
    },
    /** Another program of the owner's, which keeps the letters that it gets. */
    openEditor: async () => {
      const printed = follow('xev', '-name', 'editor', '-geometry', '300x200+0+0', '-event', 'keyboard');
      const letters = () => [...printed().matchAll(/XmbLookupString gives 1 bytes: \S+ "(\w)"/g)];
      return {
        id: await find('editor'),
        text: () =>
          letters()
            .map(([, letter]) => letter)
            .join(''),
      };
    },
    /** Types until `work` has ended, and gives what was typed. */
    typeDuring: async (work) => {
      let [typed, isWorking] = ['', true];
      const working = work().finally(() => {
        isWorking = false;
      });
      working.catch(() => {});
      for (const letters = 'abcdefghijklmnopqrstuvwxyz'; isWorking; typed += letters) {
        await xdotool('type', '--delay', 30, letters);
      }
      await working;
      return typed;
    },
    find,
    states: (id) => property('-id', id, '_NET_WM_STATE'),
    activate: async (id) => {
      await xdotool('windowactivate', '--sync', id);
      // That can return before the server has moved the keyboard.
      await eventually(async () => assert.equal(await xdotool('getwindowfocus', '-f'), id));
    },
    click: ({ x, y }, times = 1) =>
      xdotool('mousemove', Math.round(x), Math.round(y), 'click', '--repeat', times, '--delay', 120, 1),
    screenshot: (path) => execa('import', ['-window', 'root', path], options),
  };
}
