import type { Protocol } from 'devtools-protocol';
import { deferred, orAbort, within } from '../protocol/async.ts';
import type { Outcome } from '../protocol/driver.ts';
import { Failure } from '../protocol/errors.ts';
import { webOrigin } from '../protocol/text.ts';
import { untrusted } from '../protocol/untrusted.ts';
import { outcomeOf } from './outcome.ts';
import type { Tab } from './tab.ts';

/** A page that does not answer for this long is taken to be in an endless loop. */
const hungMs = 5000;
/** So is one that opens this many dialogs on end. */
const mostDialogs = 20;

/** An extension's debugger may not stop a script, so it is for the caller to replace the tab. */
const hung = (): Failure => new Failure('page_hung', 'The page is hung. browser_navigate replaces its tab.');

/** A page that holds a dialog open, or that never yields, would keep the next one waiting. */
async function makeWay(tab: Tab, url: string, signal: AbortSignal): Promise<void> {
  if (!webOrigin(url)) throw new Failure('denied', 'Only http and https pages can be used.');
  const { dialog } = tab;
  if (dialog) {
    await tab.answerDialog(false);
    await tab.changed.until(() => tab.dialog !== dialog, signal);
  }
  if (!webOrigin(tab.url) || tab.navigating) return;
  const answered = tab.send('Runtime.evaluate', { expression: '0' }).catch(() => {});
  await within(hungMs, orAbort(answered, signal), () => {
    if (!tab.dialog) throw hung();
  });
}

/** A server that never answers would otherwise leave the tab waiting, and arrive after the call was given up. */
async function travel(
  tab: Tab,
  url: string,
  signal: AbortSignal,
  go: () => Promise<Partial<Outcome>>,
): Promise<Outcome> {
  // To go on again while the page asks whether to leave is the answer to that question.
  const leaving = { dismissed: 0, leavesUnsaved: tab.dialog?.type === 'beforeunload' };
  tab.leaving = leaving;
  const endless = deferred<never>();
  const stop = tab.changed.on(() => leaving.dismissed > mostDialogs && endless.reject(hung()));
  try {
    await Promise.race([makeWay(tab, url, signal), endless.promise]);
    return await Promise.race([outcomeOf(tab, signal, go), endless.promise]);
  } catch (error) {
    const timedOut = signal.reason instanceof Failure && signal.reason.code === 'timeout';
    if (timedOut && tab.navigating) tab.send('Page.stopLoading').catch(() => {});
    throw error;
  } finally {
    tab.leaving = undefined;
    stop();
  }
}

export async function navigate(tab: Tab, url: string, signal: AbortSignal): Promise<Outcome> {
  return travel(tab, url, signal, async () => {
    const { documents } = tab;
    const { errorText, loaderId, isDownload } = await tab.unlessDialog(tab.send('Page.navigate', { url }), signal);
    if (isDownload) return { caveat: 'download' };
    // For an error status without a body, the browser's own page follows, and has the status.
    if (errorText?.includes('ERR_CERT'))
      throw new Failure(
        'navigation_failed',
        "The site's certificate is not trusted, so the page was not opened.",
        untrusted('browser', errorText),
      );
    if (errorText && errorText !== 'net::ERR_HTTP_RESPONSE_CODE_FAILURE')
      throw new Failure('navigation_failed', 'The page could not be loaded.', untrusted('browser', errorText));
    if (loaderId) await tab.changed.until(() => tab.documents !== documents || Boolean(tab.dialog), signal);
    else await tab.call(tab.port.topFrame, 'settle', {}, signal);
    return {};
  });
}

export async function previousEntry(tab: Tab): Promise<Protocol.Page.NavigationEntry> {
  const { entries, currentIndex } = await tab.send('Page.getNavigationHistory');
  const entry = entries[currentIndex - 1];
  if (!entry || entry.url === 'about:blank') throw new Failure('no_page', 'There is no earlier page in this tab.');
  return entry;
}

export async function back(tab: Tab, signal: AbortSignal): Promise<Outcome> {
  const { id, url } = await previousEntry(tab);
  return travel(tab, url, signal, async () => {
    const began = tab.expectNavigation(signal);
    await Promise.all([began, tab.unlessDialog(tab.send('Page.navigateToHistoryEntry', { entryId: id }), signal)]);
    return {};
  });
}
