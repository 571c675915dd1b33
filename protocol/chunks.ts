import * as z from 'zod';

/** Chrome ends the port on a message over 1 MiB. A character takes at most 6 bytes as JSON. */
const chunkLength = 160_000;
const chunkSchema = z.object({ chunk: z.string(), last: z.boolean() });

/** The JSON frames that carry `message` to the extension. */
export function toChunks(message: unknown): string[] {
  const json = JSON.stringify(message);
  if (json.length <= chunkLength) return [json];
  return Array.from({ length: Math.ceil(json.length / chunkLength) }, (_, index) => {
    const end = (index + 1) * chunkLength;
    // Chrome replaces half of a surrogate pair, so the cut moves past it.
    const cut = (at: number): number => (/[\udc00-\udfff]/.test(json.charAt(at)) ? at + 1 : at);
    return JSON.stringify({ chunk: json.slice(cut(end - chunkLength), cut(end)), last: end >= json.length });
  });
}

/** Returns a receiver that passes whole messages on. */
export function joinChunks(deliver: (message: unknown) => void): (frame: unknown) => void {
  let json = '';
  return (frame) => {
    if (!(frame instanceof Object && 'chunk' in frame)) return deliver(frame);
    const { chunk, last } = chunkSchema.parse(frame);
    json += chunk;
    if (!last) return;
    const whole = json;
    json = '';
    deliver(JSON.parse(whole));
  };
}
