// One walk of the composed tree, which keeps only what matters to a reader. Every view is written from its result.
import { childrenOf, isFrame, shadowRootOf, withoutInvisibles } from './dom.ts';
import { gesturesOf } from './listeners.ts';
import { cellRoles, controlRoles, roleOf } from './roles.ts';
import type { Sight, Spot, Unseen } from './sight.ts';

export interface Run {
  kind: 'run';
  node: Node;
  text: string;
  /** Its spaces and line ends are drawn as they stand. */
  pre: boolean;
  unseen: Unseen | undefined;
}

export interface Gap {
  kind: 'word' | 'line';
}

export interface Box {
  kind: 'box';
  element: Element;
  spot: Spot;
  role: string | undefined;
  /** Why an element that is not a control by its role may be one all the same. */
  hint: 'pointer' | 'listener' | 'draggable' | 'dropzone' | undefined;
  unseen: Unseen | undefined;
  children: Piece[];
}

export type Piece = Run | Gap | Box;

export interface Scene {
  pieces: Piece[];
  /** The controls that a person can see. */
  controls: Set<Element>;
  /** The labels that a person can see. */
  labels: Box[];
  shadowRoots: ShadowRoot[];
  /** How many pieces of text were left out. */
  hidden: number;
  elements: number;
  /** The first element that was not looked at, if the limit was reached. */
  stoppedAt?: Element;
}

/** An element whose children are being walked. */
interface Level {
  spot: Spot;
  nodes: Node[];
  next: number;
  into: Piece[];
  /** What follows the last child. */
  tail: Piece[];
  boxDepth: number;
  pointer: boolean;
  /** Inside a link, a button or a label, a click on any part means the same. */
  inControl: boolean;
  /** A list or table that listens on behalf of its items. */
  delegates: boolean;
}

const word: Gap = { kind: 'word' };
const line: Gap = { kind: 'line' };
/** Boxes nested deeper than this follow one another instead, so that writers can recurse. */
const deepestBox = 100;
const mostCharacters = 8_000_000;

const neverDrawn = /^(?:head|script|style|noscript|template|datalist|title|desc|defs|symbol|metadata|annotation)$/;
const childless = /^(?:input|select|textarea|img|video|audio|canvas|progress|meter)$/;
const marked = /^(?:label|pre|code|strong|b|em|i|del|s|blockquote)$/;
const listParts = /^(?:ul|ol|table|tbody)$/;

export const isInline = (display: string): boolean => /^(?:inline|contents|ruby|math$)/.test(display);
export const isRow = ({ role, spot }: Box): boolean => role === 'row' || spot.display === 'table-row';
export const isCell = ({ role, spot }: Box): boolean => cellRoles.has(role ?? '') || spot.display === 'table-cell';

function drawnChildren({ element, style, display }: Spot): Node[] {
  if (childless.test(element.localName) || isFrame(element)) return [];
  if (display !== 'inline' && style.contentVisibility === 'hidden') return [];
  if (element instanceof HTMLDetailsElement && !element.open) {
    return [...element.children].filter(({ localName }) => localName === 'summary').slice(0, 1);
  }
  return childrenOf(element);
}

/** The words in a ::before or ::after. Icons and punctuation are decoration. */
function generatedText({ element }: Spot, pseudo: string): string {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (!content.includes('"') || content.includes('url(')) return '';
  if (style.display === 'none' || style.visibility !== 'visible' || style.opacity === '0') return '';
  if (style.fontSize === '0px' || style.color === 'rgba(0, 0, 0, 0)') return '';
  const strings = content.split(' / ')[0]?.match(/"(?:[^"\\]|\\.)*"/g) ?? [];
  const text = strings.map((each) => each.slice(1, -1).replace(/\\(?:[\da-f]{1,6} ?|(.))/g, (_, sign = ' ') => sign));
  return /[\p{L}\p{N}\p{Sc}]/u.test(text.join('')) ? text.join('') : '';
}

class Walk {
  readonly scene: Scene = { pieces: [], controls: new Set(), labels: [], shadowRoots: [], hidden: 0, elements: 0 };
  readonly #sight: Sight;
  // A stack of its own, because a page can nest deeper than calls can.
  readonly #levels: Level[] = [];
  #characters = 0;

  constructor(sight: Sight) {
    this.#sight = sight;
  }

  run(root: Element, mostElements: number): Scene {
    const { scene } = this;
    this.#element(this.#sight.locate(root), undefined);
    for (let level = this.#levels.at(-1); level; level = this.#levels.at(-1)) {
      const node = level.nodes[level.next++];
      if (!node) {
        level.into.push(...level.tail);
        this.#levels.pop();
      } else if (node instanceof Text) this.#text(node, level);
      else if (node instanceof Element && !neverDrawn.test(node.localName)) {
        if (++scene.elements > mostElements || this.#characters > mostCharacters) return { ...scene, stoppedAt: node };
        this.#element(this.#sight.enter(node, getComputedStyle(node), level.spot), level);
      }
    }
    return scene;
  }

  #text(node: Text, { spot, into }: Level): void {
    const { data } = node;
    const collapse = spot.style.whiteSpaceCollapse;
    const pre = collapse !== 'collapse';
    if (!/\S/.test(data)) {
      if (data) into.push(pre ? { kind: 'run', node, text: data, pre, unseen: undefined } : word);
      return;
    }
    const text = withoutInvisibles(data.slice(0, mostCharacters));
    const unseen = this.#sight.judgeText(node, spot);
    // A stray soft hyphen or zero-width space is no message.
    if (unseen || /[\u{e0000}-\u{e007f}]/u.test(data.length > text.length ? data : '')) this.scene.hidden++;
    this.#characters += text.length;
    if (unseen !== 'absent') into.push({ kind: 'run', node, text, pre, unseen });
  }

  #element(spot: Spot, parent: Level | undefined): void {
    const { element, display, style } = spot;
    if (display === 'none') {
      if (/\S/.test(element.textContent)) this.scene.hidden++;
      return;
    }
    const around = parent?.into ?? this.scene.pieces;
    if (element.localName === 'br') {
      around.push(line);
      return;
    }
    const role = roleOf(element);
    const pointer = style.cursor === 'pointer';
    const isControl = controlRoles.has(role ?? '');
    const isLabel = element instanceof HTMLLabelElement && element.control !== null;
    const pointed = parent?.pointer ?? spot.parent?.style.cursor === 'pointer';
    let hint = isControl || isLabel || parent?.inControl ? undefined : hintOf(element, pointer && !pointed);
    const isList = listParts.test(element.localName) && !role?.match(/menu|listbox|tree|grid|tablist/);
    const delegates = isList && (hint === 'listener' || hint === 'pointer' || parent?.delegates === true);
    if (delegates) hint = undefined;
    else if (parent?.delegates && !isControl) hint ??= 'listener';

    const box = this.#boxFor(spot, role, hint, isControl);
    const boxDepth = (parent?.boxDepth ?? 0) + (box ? 1 : 0);
    const nests = box !== undefined && boxDepth <= deepestBox;
    const gap = display === 'inline' || display === 'contents' ? [] : [isInline(display) ? word : line];
    if (box) around.push(box);
    const into = nests ? box.children : around;
    const edge = nests ? [] : gap;
    into.push(...edge, ...this.#generated(spot, '::before'));
    const root = shadowRootOf(element);
    if (root) this.scene.shadowRoots.push(root);
    this.#levels.push({
      spot,
      nodes: drawnChildren(spot),
      next: 0,
      into,
      tail: [...this.#generated(spot, '::after'), ...edge],
      boxDepth,
      pointer,
      inControl: parent?.inControl === true || isLabel || (isControl && !/treeitem|gridcell|tab/.test(role ?? '')),
      delegates,
    });
  }

  #boxFor(spot: Spot, role: Box['role'], hint: Box['hint'], isControl: boolean): Box | undefined {
    const { element, display } = spot;
    const judged = isControl || hint || spot.scrolls || role || element.localName === 'label' || isFrame(element);
    const structural = display === 'table-row' || display === 'table-cell' || marked.test(element.localName);
    if (!judged && !structural && !element.hasAttribute('aria-hidden') && !element.hasAttribute('aria-label')) {
      return undefined;
    }
    const unseen = judged ? this.#sight.judgeBox(spot) : undefined;
    const box: Box = { kind: 'box', element, spot, role, hint, unseen, children: [] };
    if (isControl && unseen && isOverlay(box)) box.unseen = undefined;
    if (isControl && !box.unseen) this.scene.controls.add(element);
    if (element.localName === 'label' && !unseen) this.scene.labels.push(box);
    return box;
  }

  #generated(spot: Spot, pseudo: string): Run[] {
    const text = generatedText(spot, pseudo);
    if (!text || this.#sight.judgeBox(spot)) return [];
    return [{ kind: 'run', node: spot.element, text, pre: false, unseen: undefined }];
  }
}

/** A native field that is transparent over its styled stand-in, or tucked away while it has the focus. */
function isOverlay({ element, spot, unseen }: Box): boolean {
  if (!element.matches('input,select,textarea') || element.ariaHidden === 'true') return false;
  return unseen === 'blank' ? spot.parent?.opacity !== 0 : element.matches(':focus:read-write');
}

function hintOf(element: Element, startsPointer: boolean): Box['hint'] {
  if (element === document.body || element === document.documentElement) return undefined;
  if (element.getAttribute('draggable') === 'true') return 'draggable';
  if (startsPointer) return 'pointer';
  const gestures = gesturesOf(element);
  if (gestures.includes('drop')) return 'dropzone';
  const focusable = /^\d/.test(element.getAttribute('tabindex') ?? '') && !element.matches('pre,[role]');
  return focusable || gestures.includes('click') ? 'listener' : undefined;
}

export const see = (root: Element, sight: Sight, mostElements = Number.POSITIVE_INFINITY): Scene =>
  new Walk(sight).run(root, mostElements);

/** The text that a person sees in `pieces`, on one line, without the boxes that `skip` picks. */
export function textOf(pieces: readonly Piece[], skip?: (box: Box) => boolean): string {
  let text = '';
  for (const piece of pieces) {
    if (piece.kind === 'run') text += piece.unseen ? '' : piece.text;
    else if (piece.kind !== 'box' || skip?.(piece)) text += ' ';
    else text += piece.spot.display === 'inline' ? textOf(piece.children, skip) : ` ${textOf(piece.children, skip)} `;
  }
  return text;
}

/** The outermost boxes that pass `test`. */
export function boxesIn(pieces: readonly Piece[], test: (box: Box) => boolean): Box[] {
  return pieces.flatMap((piece) => (piece.kind !== 'box' ? [] : test(piece) ? piece : boxesIn(piece.children, test)));
}
