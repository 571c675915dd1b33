import { webOrigin } from '../../protocol/text.ts';
import { untrusted } from '../../protocol/untrusted.ts';
import type { AgentTab } from '../browser/agent-tab.ts';
import type { Judge } from '../judge.ts';
import type { Channel } from './channel.ts';

const maxOrigins = 1000;

/**
 * Keeps an agent's script from sending requests to sites that are not allowed. While it runs, none leaves. What it
 * left behind cannot be told from the page, so until the document is gone only the page's earlier contacts are open.
 */
export class ScriptFence {
  readonly #tab: AgentTab;
  readonly #judge: Judge;
  readonly #channels = new Set<Channel>();
  readonly #contacts = new Set<string>();
  readonly #reported = new Set<string>();
  #raised = false;
  #running = 0;

  constructor(tab: AgentTab, judge: Judge) {
    this.#tab = tab;
    this.#judge = judge;
  }

  async follow(channel: Channel): Promise<void> {
    const topId = this.#tab.record.id;
    this.#channels.add(channel);
    channel.gone.addEventListener('abort', () => this.#channels.delete(channel));
    channel.on('Network.requestWillBeSent', ({ request }) => {
      if (!this.#raised && this.#contacts.size < maxOrigins) this.#contacts.add(webOrigin(request.url) ?? '');
    });
    channel.on('Page.frameNavigated', ({ frame }) => frame.id === topId && this.#lower());
    channel.on('Fetch.requestPaused', ({ requestId, request, resourceType, frameId }) => {
      // The guard on navigation judges the tab's own address.
      const passes = (resourceType === 'Document' && frameId === topId) || this.#passes(request.url);
      if (passes) channel.tell('Fetch.continueRequest', { requestId });
      else channel.tell('Fetch.failRequest', { requestId, errorReason: 'BlockedByClient' });
    });
    if (this.#raised) await channel.send('Fetch.enable', {});
  }

  async raise(): Promise<void> {
    this.#raised = true;
    await Promise.all([...this.#channels].map((channel) => channel.send('Fetch.enable', {})));
  }

  async whileRunning<T>(script: () => Promise<T>): Promise<T> {
    this.#running++;
    try {
      return await script();
    } finally {
      this.#running--;
    }
  }

  #lower(): void {
    if (this.#raised) for (const channel of this.#channels) channel.tell('Fetch.disable');
    this.#raised = false;
    this.#contacts.clear();
    this.#reported.clear();
  }

  #passes(url: string): boolean {
    const { session } = this.#tab;
    const origin = webOrigin(url);
    if (!this.#raised || (origin && this.#running === 0 && this.#contacts.has(origin))) return true;
    try {
      const verdict = this.#judge.decide(session, [{ kind: 'read', url }]);
      if (verdict.decision === 'allow') return true;
      if (origin && !this.#reported.has(origin) && this.#reported.size < maxOrigins) {
        this.#reported.add(origin);
        this.#judge.record(session, 'page.request', verdict, 'denied');
        session.notify(
          'A request to a site that is not allowed was blocked, since your script has run in this page:',
          untrusted('browser', origin),
        );
      }
      return false;
    } catch {
      // Nothing is allowed while the config cannot be used.
      return false;
    }
  }
}
