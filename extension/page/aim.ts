import { Failure } from '../../protocol/errors.ts';
import { isDisabled, labelOf } from './aria.ts';
import { fromPage, isWithin, nextFrame } from './dom.ts';

const readyMs = 2000;
const pointerEvents = [
  'pointerdown',
  'mousedown',
  'pointerup',
  'mouseup',
  'click',
  'dblclick',
  'auxclick',
  'contextmenu',
];

interface Point {
  x: number;
  y: number;
}

function elementAt({ x, y }: Point): Element | null {
  let hit = document.elementFromPoint(x, y);
  for (let inner = hit; inner; inner = hit?.shadowRoot?.elementFromPoint(x, y) ?? null) {
    if (inner === hit && !hit.shadowRoot) break;
    hit = inner.shadowRoot?.elementFromPoint(x, y) ?? inner;
    if (hit === inner) break;
  }
  return hit;
}

function pointOn(element: Element): Point | Failure {
  const refuse = (why: string): Failure =>
    new Failure('not_actionable', `The element is ${why}.`, fromPage(labelOf(element)));
  if (!element.isConnected) return new Failure('stale_ref', 'The element has left the page. Take a new snapshot.');
  if (isDisabled(element)) return refuse('disabled');
  let cover: Element | null = null;
  for (const block of [undefined, 'center'] as const) {
    if (block) element.scrollIntoView({ block, inline: block, behavior: 'instant' });
    for (const { x, y, width, height } of element.getClientRects()) {
      const point = { x: x + width / 2, y: y + height / 2 };
      const hit = elementAt(point);
      if (isWithin(hit, element)) return point;
      cover = hit ?? cover;
    }
  }
  if (!cover) return refuse('not visible');
  return new Failure('covered', 'Another element is in the way, so nothing was clicked.', fromPage(labelOf(cover)));
}

/** Finds where to click, and keeps that click from landing on anything else that moves there meanwhile. */
export class Aim {
  #target: Element | undefined;
  #hit: boolean | undefined;

  constructor() {
    for (const type of pointerEvents) window.addEventListener(type, (event) => this.#screen(event), true);
  }

  async at(element: Element): Promise<Point> {
    const deadline = performance.now() + readyMs;
    for (;;) {
      const point = pointOn(element);
      if (!(point instanceof Failure)) {
        this.#target = element;
        this.#hit = undefined;
        return point;
      }
      if (point.code === 'stale_ref' || performance.now() > deadline) throw point;
      await nextFrame();
    }
  }

  landed(): boolean {
    this.#target = undefined;
    return this.#hit === true;
  }

  #screen(event: Event): void {
    if (!this.#target || !event.isTrusted) return;
    this.#hit ??= event.composedPath().includes(this.#target);
    if (this.#hit) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}
