// What a tab shows after a call, as a reply.

import type { Note } from '../../../protocol/actions.ts';
import type { Outcome } from '../../../protocol/driver.ts';
import type { Part } from '../../base/parts.ts';

const caveats: Record<NonNullable<Outcome['caveat']>, string> = {
  pressOnly: 'The page removed the element as the button went down, so it got the press but no click.',
  singleClick: 'Something else came under the pointer after the first click, so there was no second one.',
  requestPending: 'A request that this started has not been answered yet.',
  tabClosed: 'The tab closed after the input was sent.',
  busy: 'The page is open but does not respond: it is busy or hung. browser_snapshot waits longer, and browser_navigate leaves it.',
  download: 'That address is a download, not a page.',
};

const notes: Record<Note, string> = {
  otherApp: 'The page tried to open an address in another app. It was not opened.',
  print: 'The page asked to print. The print dialog was not opened, and nothing was printed.',
  permission: 'The page asked for a permission, such as location, notifications or the camera. It was refused.',
  chooser:
    'The page asked for a device, a screen, a passkey, a payment, sharing, a floating window or a place to save. It was refused: only the owner can choose that.',
  localNetwork:
    "The browser's Local Network Access check refused a request from this public page to a local or private address.",
  dialogsDismissed: 'Dialogs of the page that was left were dismissed.',
  leaveAgain:
    'The page was not left: its dialog blocked the owner, and had to be closed. Repeat the step, and it leaves without asking.',
  editorPart:
    'An editor shows only a part of its text. browser_read has the rest; browser_type with oldText changes one passage.',
  editorUnread:
    'An editor shows only a part of its text, and the rest could not be read. Typing this part back would destroy the rest.',
};

export function report(outcome: Outcome): Part[] {
  const { shows, content, httpStatus = 200, stillLoading, dialog, differs = [] } = outcome;
  const parts: Part[] = [];
  if (httpStatus >= 400) parts.push(`The server answered with status ${httpStatus}.`);
  if (stillLoading) parts.push('The page is still loading.');
  if (outcome.caveat) parts.push(caveats[outcome.caveat]);
  parts.push(...(outcome.notes ?? []).map((note) => notes[note]));
  if (outcome.invalid)
    parts.push('The form was not sent, because the browser found a field invalid:', ...outcome.invalid);
  if (outcome.scrolled) {
    const { moved, at, of } = outcome.scrolled;
    parts.push(`${moved ? 'Scrolled to' : 'It scrolls no further that way. It is at'} ${at} of ${of} px.`);
  }
  if (differs.length > 0) parts.push('The page holds a different value than was typed:', ...differs);
  if (dialog)
    return [...parts, `A dialog is open (${dialog.type}). Answer it with browser_handle_dialog.`, dialog.message];
  if (shows === 'changes') parts.push(content.length > 0 ? 'Done. What changed:' : 'Done. Nothing visible changed.');
  if (outcome.hidden)
    parts.push(`Hidden text was left out (${outcome.hidden} ${outcome.hidden === 1 ? 'piece' : 'pieces'}).`);
  if (outcome.partial) parts.push('The page is very large, and only part of it was looked at.');
  parts.push(...content);
  if (shows === 'start') parts.push('This is the top of the page. browser_snapshot has all of it.');
  return parts;
}
