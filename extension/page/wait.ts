import { squeeze } from './dom.ts';

/** Whether the text came, or went, within `ms`. */
export function waitFor({ text, textGone, ms }: { text?: string; textGone?: string; ms: number }): Promise<boolean> {
  const shows = (wanted: string): boolean => squeeze(document.body?.innerText ?? '').includes(squeeze(wanted));
  const met = (): boolean =>
    (text ?? textGone) !== undefined && (!text || shows(text)) && (!textGone || !shows(textGone));
  return new Promise((resolve) => {
    const finish = (): void => {
      observer.disconnect();
      clearTimeout(timer);
      resolve(met());
    };
    const observer = new MutationObserver(() => met() && finish());
    const timer = setTimeout(finish, ms);
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
    if (met()) finish();
  });
}
