// With Shift held, the browser follows a link or sends a form in a new window, which takes the keyboard. Here each gets
// a tab, unless the page has handled the event itself.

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

let isResending = false;

function sendInTab(form: HTMLFormElement, submitter: HTMLElement | null): void {
  const target = form.getAttribute('target');
  form.setAttribute('target', '_blank');
  isResending = true;
  try {
    form.requestSubmit(submitter?.isConnected ? submitter : undefined);
  } finally {
    isResending = false;
    if (target === null) form.removeAttribute('target');
    else form.setAttribute('target', target);
  }
}

export function keepShiftFromWindows(isDriven: () => boolean): void {
  let isShifted = false;
  const follow = ({ isTrusted, shiftKey, ctrlKey, metaKey }: KeyboardEvent | MouseEvent): void => {
    if (!isTrusted || !shiftKey || ctrlKey || metaKey || !isDriven()) return;
    isShifted = true;
    setTimeout(() => {
      isShifted = false;
    });
  };
  const atClick = (event: MouseEvent): void => {
    const link = event.composedPath().find((each) => each instanceof HTMLAnchorElement);
    if (!isShifted || !event.shiftKey || !link?.protocol.startsWith('http') || link.hasAttribute('download')) return;
    instead(event, () => open(link.href, '_blank', link.relList.contains('noreferrer') ? 'noreferrer' : 'noopener'));
  };
  const atSubmit = (event: SubmitEvent): void => {
    const { target: form, submitter, isTrusted } = event;
    // The page has had its turn.
    if (isResending) event.stopImmediatePropagation();
    else if (isShifted && isTrusted && form instanceof HTMLFormElement)
      instead(event, () => sendInTab(form, submitter));
  };
  for (const type of ['keypress', 'click'] as const) addEventListener(type, follow, true);
  addEventListener('click', atClick, true);
  addEventListener('submit', atSubmit, true);
}
