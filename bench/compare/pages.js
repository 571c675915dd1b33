// The pages that every tool is measured on. Each tells the server what was done to it, and when.
import { existsSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';

const pythonDocs = '/usr/share/doc/python3.11/html';
const words =
  'harbour council winter market signal garden report bridge museum evening railway budget island festival school'.split(
    ' ',
  );
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('');
const phrase = (seed, length) =>
  times(length, (at) => `${words[(seed * 7 + at * at * 3 + at) % words.length]} `).trim();
const menu = `<nav><ul>${times(12, (at) => `<li><a href="/section/${at}">${phrase(at, 1)}</a>`)}</ul></nav>`;

const tell = `const tell = (what) => navigator.sendBeacon('/did', JSON.stringify({ what, at: Date.now() }));`;

export const fieldNames = times(10, (at) => `Field ${at},`)
  .split(',')
  .slice(0, 10);

export const pages = {
  small: `<title>Small</title>${menu}<h1>Counter</h1><p>${phrase(1, 60)}</p><label>Note <input></label>
    <button>Count</button><output>0</output><script>${tell}
    const [input, button, output] = document.querySelectorAll('input, button, output');
    button.onclick = () => tell('click ' + ++output.value);
    input.oninput = () => tell('typed ' + input.value);</script>`,
  form: `<title>Form</title><form method=post action=/sent>
    ${fieldNames.map((name, at) => `<p><label>${name} <input name=f${at}></label>`).join('')}<p><button>Send</button></form>`,
  news: `<title>News</title>${menu}<main>${times(
    60,
    (
      at,
    ) => `<article><h2><a href="/story/${at}">${phrase(at, 7)}</a></h2><p>By <a href="/desk/${at}">${phrase(at, 2)}</a>,
      <time>${at} minutes ago</time><p>${phrase(at, 70)}<p><a href="/story/${at}#comments">${at} comments</a></article>`,
  )}</main>`,
  shop: `<title>Shop</title>${menu}<aside>${times(20, (at) => `<div><label><input type=checkbox> ${phrase(at, 2)}</label></div>`)}</aside>
    <ul>${times(
      150,
      (
        at,
      ) => `<li><div><div><a href="/item/${at}"><h3>${phrase(at, 4)}</h3></a></div><div><span>€${at}.90</span> <span>${at % 5} stars</span></div>
        <select aria-label=Size><option>S<option>M<option>L</select><button>Add to basket</button></div>`,
    )}</ul>`,
  table: `<title>Table</title><table><tr>${times(6, (at) => `<th>${phrase(at, 1)}`)}${times(
    500,
    (at) =>
      `<tr><td><a href="/order/${at}">${1000 + at}</a><td>${phrase(at, 2)}<td>${at * 37}<td>2026-01-${(at % 28) + 1}<td>${phrase(at, 1)}<td><button>Edit</button>`,
  )}</table>`,
  app: `<title>App</title><div id=root></div><script>root.innerHTML = ${JSON.stringify(
    `<div role=tablist>${times(5, (at) => `<div role=tab tabindex=0>${phrase(at, 1)}</div>`)}</div><div style="height:500px;overflow:auto">${times(
      200,
      (
        at,
      ) => `<div><div style="display:flex;gap:8px"><div role=checkbox tabindex=0 aria-checked=false aria-label=Done>☐</div>
        <div><div><span>${phrase(at, 5)}</span></div><div><span>${phrase(at + 1, 9)}</span></div></div><div role=button tabindex=0>More</div></div></div>`,
    )}</div>`,
  )}</script>`,
};

export const largePage = '/library/stdtypes.html';
const types = { '.css': 'text/css', '.js': 'text/javascript', '.svg': 'image/svg+xml', '.png': 'image/png' };

/** Routes for the pages above, with Python's manual at every other path. */
export function routes() {
  if (!existsSync(pythonDocs)) throw new Error('The large page comes from a package: apt-get install python3.11-doc');
  const own = { '/did': '', '/sent': '<title>Sent</title><h1>Thank you</h1>' };
  for (const [name, html] of Object.entries(pages)) own[`/${name}`] = html;
  const manual = (path) => (_, response) => {
    const file = join(pythonDocs, join('/', path));
    if (!existsSync(file)) return response.writeHead(404).end();
    return response
      .setHeader('content-type', types[extname(path)] ?? 'text/html; charset=utf-8')
      .end(readFileSync(file));
  };
  return new Proxy(own, { get: (_, path) => own[path] ?? manual(path) });
}
