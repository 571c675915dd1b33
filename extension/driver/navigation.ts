import type { Protocol } from 'devtools-protocol';
import { orAbort, within } from '../../protocol/async.ts';
import type { Outcome } from '../../protocol/driver.ts';
import { Failure } from '../../protocol/errors.ts';
import { webOrigin } from '../../protocol/text.ts';
import { untrusted } from '../../protocol/untrusted.ts';
import { outcomeOf } from './outcome.ts';
import type { Tab } from './tab.ts';

/** A page that does not answer for this long is taken to be in an endless loop. */
const hungMs = 2000;

/** A page that holds a dialog open or never yields would keep the next one out of its process. */
async function makeWay(tab: Tab, url: string, signal: AbortSignal): Promise<void> {
  if (!webOrigin(url)) throw new Failure('denied', 'Only http and https pages can be used.');
  const { dialog } = tab;
  if (dialog) {
    await tab.send('Page.handleJavaScriptDialog', { accept: false });
    await tab.changed.until(() => tab.dialog !== dialog, signal);
  }
  if (!webOrigin(tab.url) || tab.navigating) return;
  const answered = tab.send('Runtime.evaluate', { expression: '0' }).catch(() => {});
  const stopScript = (): Promise<unknown> => tab.send('Runtime.terminateExecution').catch(() => {});
  await orAbort(
    within(hungMs, answered, () => within(hungMs, stopScript(), () => {})),
    signal,
  );
}

/** A server that never answers would otherwise leave the tab waiting, and arrive after the call was given up. */
async function travel(tab: Tab, signal: AbortSignal, go: () => Promise<Partial<Outcome>>): Promise<Outcome> {
  try {
    return await outcomeOf(tab, signal, go);
  } catch (error) {
    const timedOut = signal.reason instanceof Failure && signal.reason.code === 'timeout';
    if (timedOut && tab.navigating) tab.send('Page.stopLoading').catch(() => {});
    throw error;
  }
}

export async function navigate(tab: Tab, url: string, signal: AbortSignal): Promise<Outcome> {
  await makeWay(tab, url, signal);
  return travel(tab, signal, async () => {
    const { documents } = tab;
    const { errorText, loaderId, isDownload } = await tab.unlessDialog(tab.send('Page.navigate', { url }), signal);
    if (isDownload) return { caveat: 'download' };
    if (errorText) throw await loadFailure(tab, errorText, documents, signal);
    if (loaderId) await tab.changed.until(() => tab.documents !== documents || Boolean(tab.dialog), signal);
    else await tab.call(tab.port.topFrame, 'settle', {}, signal);
    return {};
  });
}

async function loadFailure(tab: Tab, errorText: string, documents: number, signal: AbortSignal): Promise<Failure> {
  const cause = untrusted('browser', errorText);
  if (errorText !== 'net::ERR_HTTP_RESPONSE_CODE_FAILURE')
    return new Failure('navigation_failed', 'The page could not be loaded.', cause);
  // For an error without a body the browser shows a page of its own, which has the status.
  await tab.changed.until(() => tab.documents !== documents, signal);
  const expression = "performance.getEntriesByType('navigation')[0].responseStatus";
  const { result } = await tab.send('Runtime.evaluate', { expression });
  const status = Number(result.value) ? `status ${Number(result.value)}` : 'an error';
  return new Failure('navigation_failed', `The server answered with ${status} and no page.`);
}

export async function previousEntry(tab: Tab): Promise<Protocol.Page.NavigationEntry> {
  const { entries, currentIndex } = await tab.send('Page.getNavigationHistory');
  const entry = entries[currentIndex - 1];
  if (!entry || entry.url === 'about:blank') throw new Failure('no_page', 'There is no earlier page in this tab.');
  return entry;
}

export async function back(tab: Tab, signal: AbortSignal): Promise<Outcome> {
  const { id, url } = await previousEntry(tab);
  await makeWay(tab, url, signal);
  return travel(tab, signal, async () => {
    const began = tab.expectNavigation(signal);
    await Promise.all([began, tab.unlessDialog(tab.send('Page.navigateToHistoryEntry', { entryId: id }), signal)]);
    return {};
  });
}
