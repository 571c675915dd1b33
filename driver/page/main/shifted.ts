// With Shift held, the browser follows a link in a new window, which takes the keyboard. Here it gets a tab, unless the
// page has handled the click itself. Forms are left alone: sending one later could change what it holds.

/** Runs `step` in place of the browser's own action, once the page's listeners have let an event pass. */
function instead(event: Event, step: () => void): void {
  const done = new AbortController();
  setTimeout(() => done.abort());
  const look = (late: Event): void => {
    if (late !== event || late.defaultPrevented || !(late.cancelBubble || late.currentTarget === window)) return;
    late.preventDefault();
    // By then the browser no longer sees the key.
    setTimeout(step);
  };
  for (const node of event.composedPath()) node.addEventListener(event.type, look, { signal: done.signal });
}

export function openShiftedLinksInTabs(isDriven: () => boolean): void {
  const atClick = (event: MouseEvent): void => {
    if (!event.isTrusted || !event.shiftKey || event.ctrlKey || event.metaKey || !isDriven()) return;
    const link = event.composedPath().find((each) => each instanceof HTMLAnchorElement);
    if (!link?.protocol.startsWith('http') || link.hasAttribute('download') || link.isContentEditable) return;
    instead(event, () => open(link.href, '_blank', link.relList.contains('noreferrer') ? 'noreferrer' : 'noopener'));
  };
  addEventListener('click', atClick, true);
}
