import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Makes a folder with `files` (path → content) in it. */
export function folderWith(root, files = {}) {
  const at = (path) => join(root, path);
  const put = (path, content, options = undefined) => {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), content, options);
    return at(path);
  };
  mkdirSync(root, { recursive: true });
  for (const [path, content] of Object.entries(files)) put(path, content);
  return { root, at, put, text: (path) => readFileSync(at(path), 'utf8'), state: () => stateOf(root) };
}

/** Every name, mode, link and byte under a folder. */
function stateOf(path) {
  const stats = lstatSync(path);
  const mode = (stats.mode & 0o777).toString(8);
  if (stats.isSymbolicLink()) return `-> ${readlinkSync(path)}`;
  if (!stats.isDirectory()) return `${mode} ${stats.isFile() ? readFileSync(path, 'latin1') : 'special'}`;
  return { '.': mode, ...Object.fromEntries(readdirSync(path).map((name) => [name, stateOf(join(path, name))])) };
}

/** The text in a reply's first envelope. */
export const inside = (reply) =>
  /<untrusted source="[^"]*" id="(\w+)">\n([\s\S]*?)\n<\/untrusted id="\1">/.exec(reply)?.[2];
