// The variables and files by which git, curl, npm, pip and Node use the stand-ins and trust the proxy, unprompted.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseUrl } from '../../../../protocol/text.ts';
import { linkInSandbox } from '../../../platform/sandbox.ts';
import { bareHost, portOf } from '../../../policy/addresses.ts';
import { readFile } from '../../files/git/state.ts';
import type { StandIn } from './swap.ts';

export interface Setup {
  standIns: StandIn[];
  /** The proxy's own certificate and those that the machine trusts, if any origin is https. */
  certificates: { own: string; trusted: string } | undefined;
  /** The ports on the sandbox's loopback that lead to origins elsewhere. */
  relays: Map<string, number>;
  command: string;
  cwd: string;
}

type Env = Record<string, string>;

const bundleVariables = [
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'REQUESTS_CA_BUNDLE',
  'PIP_CERT',
  'CARGO_HTTP_CAINFO',
  'NODE_EXTRA_CA_CERTS',
  'npm_config_cafile',
];
/** Forges take any user name with a token. */
const userName = 'x-access-token';

/** Before version 24, Node's fetch knows no proxy. This sends its connections to those origins to their relays. */
const nodePreload = (ports: Record<string, number>): string => `const { Socket } = require('node:net');
const ports = ${JSON.stringify(ports)};
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const given = Array.isArray(args[0]) ? args[0] : args;
  const port = ports[\`\${given[0]?.host} \${given[0]?.port}\`];
  if (port) given[0] = { ...given[0], host: '127.0.0.1', port };
  return connect.apply(this, args);
};
`;

const npmFiles = ['.npmrc', 'package.json'];
const maxRegistries = 20;

/** `npm publish` takes a token only under the registry's whole address, so each one that `text` names gets it. */
function registriesAt(origin: string, text: string): string[] {
  const urls = (text.match(/https?:\/\/[\w.:/@%~[\]-]{1,300}/g) ?? []).flatMap((found) => parseUrl(found) ?? []);
  const paths = urls.filter((url) => url.origin === origin).map(({ pathname }) => pathname.replace(/\/?$/, '/'));
  return [...new Set(['/', ...paths])].slice(0, maxRegistries).map((path) => `//${new URL(origin).host}${path}`);
}

function gitSettings(logins: StandIn[], before: Env): Env {
  const first = Number(before.GIT_CONFIG_COUNT) || 0;
  const settings = logins.flatMap(({ origin, text }, at) => [
    [`GIT_CONFIG_KEY_${first + at}`, `credential.${origin}.helper`],
    [
      `GIT_CONFIG_VALUE_${first + at}`,
      `!f() { grep -q ^username= || echo username=${userName}; echo password=${text}; }; f`,
    ],
  ]);
  return { ...Object.fromEntries(settings), GIT_CONFIG_COUNT: String(first + logins.length) };
}

/** Writes the files into the link's folder, and returns `before` with the variables. */
export function settingsFor({ standIns, certificates, relays, command, cwd }: Setup, folder: string, before: Env): Env {
  const file = (name: string, text: string): string => {
    writeFileSync(join(folder, name), `${text}\n`, { mode: 0o600 });
    return join(linkInSandbox, name);
  };
  // Where an origin has several, programs get the first by themselves.
  const logins = standIns
    .filter(({ header }) => header === 'authorization')
    .filter(({ origin }, at, all) => all.findIndex((other) => other.origin === origin) === at);
  const env: Env = { ...before, ...gitSettings(logins, before) };
  const named = [
    command,
    before.npm_config_registry,
    ...npmFiles.map((name) => readFile(join(cwd, name))?.toString()),
  ].join(' ');
  const tokens = logins.flatMap(({ origin, text }) =>
    registriesAt(origin, named).map((registry) => [`${registry}:_authToken`, text] as const),
  );
  for (const [key, text] of tokens) env[`npm_config_${key}`] = text;
  // Debian's sh, which runs npm's own scripts, drops variables with such names.
  if (tokens.length > 0) env.npm_config_globalconfig ??= file('npmrc', tokens.map((pair) => pair.join('=')).join('\n'));
  // Python's requests lets this file overrule a program's own Authorization header, so only installers get it.
  if (/\b(?:pip[\d.x]*|uv|poetry|twine)\b|^$/.test(command)) {
    const entry = ({ origin, text }: StandIn): string =>
      `machine ${bareHost(new URL(origin))} login __token__ password ${text}`;
    env.NETRC = file('netrc', logins.map(entry).join('\n'));
  }
  if (certificates) {
    const bundle = file('bundle.pem', `${certificates.own}\n${certificates.trusted}`);
    for (const name of bundleVariables) env[name] = bundle;
  }
  if (relays.size > 0) {
    const ports = [...relays].map(([origin, port]) => [
      `${bareHost(new URL(origin))} ${portOf(new URL(origin))}`,
      port,
    ]);
    const preload = file('relays.cjs', nodePreload(Object.fromEntries(ports)));
    env.NODE_OPTIONS = `--require ${preload} ${before.NODE_OPTIONS ?? ''}`.trim();
  }
  for (const { variable, text } of standIns) env[variable] = text;
  return env;
}
