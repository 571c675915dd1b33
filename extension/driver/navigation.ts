import type { Protocol } from 'devtools-protocol';
import type { Outcome } from '../../protocol/driver.ts';
import { Failure } from '../../protocol/errors.ts';
import { webOrigin } from '../../protocol/text.ts';
import { untrusted } from '../../protocol/untrusted.ts';
import { outcomeOf } from './outcome.ts';
import type { Tab } from './tab.ts';

export async function navigate(tab: Tab, url: string, signal: AbortSignal): Promise<Outcome> {
  if (!webOrigin(url)) throw new Failure('denied', 'Only http and https pages can be used.');
  if (tab.dialog) await tab.send('Page.handleJavaScriptDialog', { accept: false });
  return outcomeOf(tab, signal, async () => {
    const { documents } = tab;
    const { errorText, loaderId, isDownload } = await tab.unlessDialog(tab.send('Page.navigate', { url }), signal);
    if (isDownload) throw new Failure('navigation_failed', 'That address is a download, not a page.');
    if (errorText)
      throw new Failure('navigation_failed', 'The page could not be loaded.', untrusted('browser', errorText));
    if (loaderId) await tab.changed.until(() => tab.documents !== documents || Boolean(tab.dialog), signal);
    return undefined;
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
  if (!webOrigin(url)) throw new Failure('denied', 'Only http and https pages can be used.');
  return outcomeOf(tab, signal, async () => {
    tab.navigating = true;
    await tab.unlessDialog(tab.send('Page.navigateToHistoryEntry', { entryId: id }), signal);
    return undefined;
  });
}
