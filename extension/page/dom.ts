import { type Untrusted, untrusted } from '../../protocol/untrusted.ts';

/** Flags text as this document's. A blank or srcdoc frame speaks for the origin that it inherits. */
export const fromPage = (text: string): Untrusted =>
  untrusted(location.protocol.startsWith('http') ? location.origin : self.origin, text);

export const squeeze = (text: string): string => text.replace(/\s+/g, ' ').trim();

export const parentOf = (node: Node): Node | null => (node instanceof ShadowRoot ? node.host : node.parentNode);

export function isWithin(node: Node | null, ancestor: Node): boolean {
  for (let at = node; at; at = parentOf(at)) if (at === ancestor) return true;
  return false;
}

export const nextFrame = (): Promise<unknown> =>
  new Promise((resolve) => {
    requestAnimationFrame(resolve);
    // A tab that is not being drawn gets no frames.
    setTimeout(resolve, 100);
  });
