// One command's sealed secrets: its stand-ins, and the decision on each request to the origins that they are for.
import { randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Failure } from '../../../../protocol/errors.ts';
import { clip } from '../../../../protocol/text.ts';
import { untrusted } from '../../../../protocol/untrusted.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import type { Session } from '../../../kernel/sessions.ts';
import { proxyPort } from '../../../platform/sandbox.ts';
import { bareHost } from '../../../policy/addresses.ts';
import { loopbackPort } from '../../../policy/command-needs.ts';
import type { CommandRequest } from '../../../policy/command-request.ts';
import type { CommandEffect } from '../../../policy/commands.ts';
import { siteOf } from '../../../policy/sites.ts';
import { unshownIn } from '../git/facts.ts';
import type { GitPrograms } from '../git/git-programs.ts';
import type { Authority } from './authority.ts';
import { effectOf } from './effect.ts';
import { Expected } from './expected.ts';
import type { Cleared, Interception, Seen } from './interceptor.ts';
import { Sought } from './scrubber.ts';
import { isNothing, type Service, serviceOf } from './services.ts';
import { settingsFor } from './settings.ts';
import { isCarried, type StandIn, swapped } from './swap.ts';
import { Trust } from './trust.ts';

/** The command's way out. */
export interface Egress {
  intercept(origin: string, interception: Interception): void;
  /** Makes a port on the sandbox's loopback lead to the origin. */
  relay(port: number, origin: string): void;
  /** The sandbox can read what is put here. */
  folder: string;
}

export interface Holder {
  session: Session;
  effect: CommandEffect;
  /** The workspace. */
  root: string;
  git: GitPrograms | undefined;
  ended: AbortSignal;
}

/** One clone is many requests, and should make a password manager ask once. */
const fetchedMs = 60_000;
const maxReported = 200;
/** Where a model is asked, which changes nothing however the path reads. */
const inference =
  /\/(?:messages(?:\/count_tokens)?|responses|completions|embeddings)$|:(?:\w*[gG]enerateContent|countTokens)$/;

/** Both last as long as the host, and take a moment to make. */
let authority: Promise<Authority> | undefined;
let trust: { workspaces: string; found: Trust } | undefined;

function trustFor(workspaces: string[]): Trust {
  if (trust?.workspaces !== workspaces.join('\0'))
    trust = { workspaces: workspaces.join('\0'), found: new Trust(workspaces) };
  return trust.found;
}

/** `localhost` and `127.0.0.1` share a port in the sandbox, so only Host shows that the command meant the other. */
function meansOtherHost({ url, headers }: Seen): boolean {
  const named = `${url.protocol}//${headers.host}`;
  const port = loopbackPort(named);
  return port !== undefined && port === loopbackPort(url.origin) && siteOf(new URL(named)) !== siteOf(url);
}

export class StandIns {
  readonly #kernel: Kernel;
  readonly #holder: Holder;
  readonly #all: StandIn[];
  readonly #fetched = new Map<string, { value: Promise<string>; until: number }>();
  readonly #reported = new Set<string>();
  #expected: Expected;

  /** `names` are the secrets whose hosts the command may reach. */
  constructor(kernel: Kernel, holder: Holder, names: string[]) {
    this.#kernel = kernel;
    this.#holder = holder;
    this.#expected = new Expected(holder.effect, holder.root);
    const { secrets } = kernel.configFor(holder.session);
    this.#all = names.flatMap((name) => {
      const { host, env, header = 'authorization' } = secrets[name] ?? {};
      const text = `sealed_${randomBytes(16).toString('hex')}`;
      return host && env ? { name, origin: host, variable: env, header, text } : [];
    });
  }

  /** A terminal has been given another line. */
  expect(effect: CommandEffect): void {
    if (effect.command.trim()) this.#expected = new Expected(effect, this.#holder.root);
  }

  /** Has the proxy answer for these secrets' origins. Returns `env` with all that the command needs for that. */
  async install(egress: Egress, env: Record<string, string>): Promise<Record<string, string>> {
    const origins = [...new Set(this.#all.map(({ origin }) => origin))];
    const relays = new Map<string, number>();
    let certificates: { own: string; trusted: string } | undefined;
    for (const origin of origins) {
      const url = new URL(origin);
      let tls: Interception['tls'];
      if (url.protocol === 'https:') {
        authority ??= import('./authority.ts').then(({ Authority }) => Authority.create());
        const [issuer, trusted] = [await authority, trustFor(Object.keys(this.#kernel.configFor().workspaces))];
        tls = { own: await issuer.contextFor(bareHost(url)), trusted: () => trusted.context };
        certificates = { own: issuer.certificate, trusted: trusted.bundle };
      }
      egress.intercept(origin, {
        tls,
        clear: (seen, signal) => this.#clear(seen, signal),
        failed: (reason) => this.#report('The proxy could not use this host:', `${origin}: ${reason}`),
      });
      if (!loopbackPort(origin)) relays.set(origin, proxyPort + 1 + relays.size);
      egress.relay(loopbackPort(origin) ?? proxyPort + relays.size, origin);
    }
    const { command, cwd, client } = this.#holder.effect;
    return settingsFor(
      { standIns: this.#all, certificates, relays, cwd, command: client ? 'client' : command },
      egress.folder,
      env,
    );
  }

  async #clear(seen: Seen, signal: AbortSignal): Promise<Cleared> {
    const { secrets } = this.#kernel;
    const origin = siteOf(seen.url);
    const carried = this.#all.filter(
      (each) => each.origin === origin && isCarried(seen.headers, each) && !meansOtherHost(seen),
    );
    let headers: IncomingHttpHeaders = seen.headers;
    try {
      await this.#authorize(await this.#effectOf(seen, carried), signal);
      for (const standIn of carried) headers = swapped(headers, standIn, await this.#valueOf(standIn.name));
    } catch (error) {
      if (error instanceof Failure && !signal.aborted)
        this.#report(
          `A command's request was not sent. ${error.message}`,
          `${seen.method} ${origin}${seen.url.pathname}`,
        );
      throw error;
    }
    for (const { name } of carried) secrets.noteUse(name, origin, this.#holder.session);
    const values = secrets.values.filter((each) => each.origin === origin).map(({ value }) => value);
    return { headers, hasSecret: carried.length > 0, sought: new Sought(values) };
  }

  async #effectOf(seen: Seen, carried: StandIn[]): Promise<CommandRequest> {
    const { modelHosts = [] } = this.#holder.effect;
    const isToModel = seen.method === 'POST' && modelHosts.includes(siteOf(seen.url));
    const service: Service | undefined =
      isToModel && inference.test(seen.url.pathname) ? { kind: 'read' } : serviceOf(seen);
    const effect = await effectOf(
      seen,
      service,
      carried.map(({ name }) => name),
    );
    const expected = carried.length > 0 && (isToModel || (effect.service && service && this.#expected.take(service)));
    if (!expected) return effect;
    const { root, git } = this.#holder;
    const sent = service?.kind === 'push' ? service.updates.filter(({ to }) => !isNothing(to)) : [];
    const unshown = sent.length > 0 ? await unshownIn(sent, this.#expected.push, root, git) : [];
    return unshown.length > 0 ? { ...effect, unshown } : { ...effect, expected };
  }

  async #authorize(effect: CommandRequest, signal: AbortSignal): Promise<void> {
    const ruling = await this.#kernel.authorize({
      session: this.#holder.session,
      source: 'command.request',
      effects: () => [effect],
      callerLogs: true,
      // An answer is for one request, and not for the next that looks the same.
      asking: {
        signal,
        identity: randomBytes(8).toString('hex'),
        resume: async () => ['The command itself waits for that answer.'],
      },
    });
    // What only reads is logged once for each secret.
    const isNew = effect.sealed.length > 0 && this.#isNew(`read ${effect.sealed}`);
    if (ruling.refusal ? this.#isNew(`${effect.method} ${effect.url}`) : isNew || ruling.verdict.risk !== 'low')
      ruling.log();
    if (ruling.refusal) throw ruling.refusal;
  }

  #valueOf(name: string): Promise<string> {
    const known = this.#fetched.get(name);
    if (known && known.until > Date.now()) return known.value;
    const value = this.#kernel.secrets.fetch(name, this.#holder.ended);
    if (this.#kernel.configFor().secrets[name]?.fromCommand)
      this.#fetched.set(name, { value, until: Date.now() + fetchedMs });
    value.catch(() => this.#fetched.delete(name));
    return value;
  }

  #report(words: string, place: string): void {
    if (this.#isNew(words + place)) this.#holder.session.notify(words, untrusted('command', clip(place, 300)));
  }

  #isNew(key: string): boolean {
    if (this.#reported.has(key) || this.#reported.size >= maxReported) return false;
    this.#reported.add(key);
    return true;
  }
}
