// The browser's own prompts take the keyboard and stop the tab, and no agent can answer them. In an agent's tab they
// are refused before they open. A page that gets round this gains a prompt that only the owner can answer.
import { isForOtherApp, type PromptKind, promptEvents } from '../prompt-events.ts';
import { pickFiles, pickFolder, showFolderPaths } from './file-pickers.ts';
import { openShiftedLinksInTabs } from './shifted.ts';

type Call = (native: () => unknown, args: unknown[]) => unknown;

const permissions = `Notification.requestPermission MediaDevices.prototype.getUserMedia
  Navigator.prototype.requestMIDIAccess PushManager.prototype.subscribe
  IdleDetector.requestPermission Document.prototype.requestStorageAccess queryLocalFonts getScreenDetails`;
const choosers = `MediaDevices.prototype.getDisplayMedia USB.prototype.requestDevice HID.prototype.requestDevice
  Serial.prototype.requestPort Bluetooth.prototype.requestDevice Navigator.prototype.share
  PaymentRequest.prototype.show showSaveFilePicker DocumentPictureInPicture.prototype.requestWindow
  HTMLVideoElement.prototype.requestPictureInPicture`;

let isDriven = false;

/** Goes to the outermost document of the same origin, since a frame made for printing is hidden and never looked at. */
function note(detail: PromptKind | 'asking' | 'answered'): void {
  let outer: Window = window;
  while (outer.frameElement) outer = outer.parent;
  outer.performance.dispatchEvent(new CustomEvent(promptEvents.noted, { detail }));
}

function wrap(path: string, call: Call): void {
  const names = path.split('.');
  const name = names.pop() ?? '';
  const owner = names.reduce<object | undefined>((at, each) => at && Reflect.get(at, each), globalThis);
  const native: unknown = owner && Reflect.get(owner, name);
  if (!owner || typeof native !== 'function') return;
  const apply = (_: unknown, self: unknown, args: unknown[]): unknown => {
    const original = (): unknown => Reflect.apply(native, self, args);
    return isDriven ? call(original, args) : original();
  };
  Reflect.set(owner, name, new Proxy(native, { apply }));
}

/** The browser refuses the request by itself. This only sees to it that the agent hears. */
const followRequest: Call = async (native) => {
  note('asking');
  try {
    const answer = await native();
    if (answer === 'denied' || answer === 'default') note('permission');
    return answer;
  } catch (error) {
    if (error instanceof DOMException && /NotAllowed|Security/.test(error.name)) note('permission');
    throw error;
  } finally {
    note('answered');
  }
};

const followLocation: Call = (native, args) => {
  const [, onError] = args;
  note('asking');
  args[1] = (error: GeolocationPositionError) => {
    if (error.code === error.PERMISSION_DENIED) note('permission');
    note('answered');
    if (typeof onError === 'function') onError(error);
  };
  return native();
};

const refuseChooser: Call = () => {
  note('chooser');
  return Promise.reject(new DOMException('The request was declined.', 'NotAllowedError'));
};

/** A passkey that is only offered among a field's suggestions opens nothing. */
const refusePasskey: Call = (native, args) => {
  const options: CredentialRequestOptions = Object(args[0]);
  return options.publicKey && options.mediation !== 'conditional' ? refuseChooser(native, args) : native();
};

function keepFromOtherApp(event: Event, url: string): void {
  if (!isDriven || event.defaultPrevented || !isForOtherApp(url)) return;
  event.preventDefault();
  note('otherApp');
}

function refuseOtherApps(): void {
  navigation.addEventListener('navigate', (event) => keepFromOtherApp(event, event.destination.url));
  // A link into another window or frame fires no `navigate` here. The page's own listeners come first.
  const atClick = (event: Event): void => {
    const link = event.composedPath().find((each) => each instanceof HTMLAnchorElement);
    if (link && isForOtherApp(link.href))
      addEventListener(event.type, (late) => late === event && keepFromOtherApp(late, link.href), { once: true });
  };
  for (const type of ['click', 'auxclick']) addEventListener(type, atClick, true);
  wrap('open', (native, [url]) => (isForOtherApp(String(url)) ? (note('otherApp') ?? null) : native()));
}

/** A new window would take the keyboard. Without the features that ask for one, the page gets a tab. */
const openAsTab: Call = (native, args) => {
  if (args.length > 2)
    args[2] =
      String(args[2])
        .match(/\bno(?:opener|referrer)\b(?:\s*=\s*\w*)?/gi)
        ?.join() ?? '';
  return native();
};

/** An editor looks for more on the clipboard when the driver pastes text into it, which is no news to the agent. */
function followClipboard(): void {
  let isPasting = false;
  for (const type of ['paste', 'keydown', 'pointerdown']) {
    addEventListener(
      type,
      ({ isTrusted }) => {
        isPasting = type === 'paste' && !isTrusted;
      },
      true,
    );
  }
  for (const name of ['read', 'readText'])
    wrap(`Clipboard.prototype.${name}`, (native, args) => (isPasting ? native() : followRequest(native, args)));
}

function install(): void {
  refuseOtherApps();
  followClipboard();
  openShiftedLinksInTabs(() => isDriven);
  for (const path of ['open', 'Document.prototype.open']) wrap(path, openAsTab);
  wrap('print', () => note('print'));
  for (const path of permissions.split(/\s+/)) wrap(path, followRequest);
  for (const path of choosers.split(/\s+/)) wrap(path, refuseChooser);
  for (const name of ['getCurrentPosition', 'watchPosition']) wrap(`Geolocation.prototype.${name}`, followLocation);
  for (const name of ['get', 'create']) wrap(`CredentialsContainer.prototype.${name}`, refusePasskey);
  wrap('showOpenFilePicker', (_, [options]) => pickFiles(Object(options).multiple === true));
  wrap('showDirectoryPicker', pickFolder);
  performance.addEventListener(promptEvents.folder, showFolderPaths);
}

export function refusePrompts(): void {
  let isInstalled = false;
  const drive = (event?: Event): void => {
    event?.preventDefault();
    isDriven = true;
    if (!isInstalled) install();
    isInstalled = true;
  };
  performance.addEventListener(promptEvents.driven, drive);
  performance.addEventListener(promptEvents.released, () => {
    isDriven = false;
  });
  const mark = Symbol.for(promptEvents.driven);
  if (mark in globalThis && Reflect.deleteProperty(globalThis, mark)) drive();
}
