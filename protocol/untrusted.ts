/**
 * Text written by someone other than Chaperone. It is an object so that it cannot be spliced into a message by
 * accident: the only way into a reply is through the envelope.
 */
export interface Untrusted {
  readonly untrusted: true;
  /** A site's origin, or a label such as `browser`. The gate withholds text from origins the agent may not read. */
  readonly source: string;
  readonly text: string;
}

export const untrusted = (source: string, text: string): Untrusted => ({ untrusted: true, source, text });
