import type { Readable, Writable } from 'node:stream';
import * as z from 'zod';
import { type Deferred, deferred } from '../../protocol/async.ts';
import { Cdp } from '../../protocol/cdp.ts';
import type { Failure } from '../../protocol/errors.ts';

const messageSchema = z.object({
  id: z.int().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  sessionId: z.string().optional(),
});

/** CDP over `--remote-debugging-pipe`: JSON messages, each ended by a zero byte. */
export function cdpOverPipe(input: Writable, output: Readable, exited: Promise<Failure>): Cdp {
  const waiting = new Map<number, Deferred<unknown>>();
  let lastId = 0;
  let ended: Failure | undefined;
  const cdp = new Cdp(async (method, params, sessionId) => {
    if (ended) throw ended;
    const answer = deferred<unknown>();
    waiting.set(++lastId, answer);
    input.write(`${JSON.stringify({ id: lastId, method, params, sessionId })}\0`);
    return answer.promise;
  });

  const receive = (json: string): void => {
    const { id, result, error, method, params, sessionId } = messageSchema.parse(JSON.parse(json));
    if (method) cdp.emit(method, params, sessionId);
    if (id === undefined) return;
    if (error) waiting.get(id)?.reject(new Error(error.message));
    else waiting.get(id)?.resolve(result);
    waiting.delete(id);
  };
  let partial = '';
  output.setEncoding('utf8').on('data', (text: string) => {
    const [first = '', ...rest] = text.split('\0');
    partial += first;
    for (const next of rest) {
      const whole = partial;
      partial = next;
      receive(whole);
    }
  });

  // A broken pipe means that the browser is ending, and `exited` has the cause.
  for (const stream of [input, output]) stream.on('error', () => {});
  void exited.then((cause) => {
    ended = cause;
    for (const answer of waiting.values()) answer.reject(cause);
  });
  return cdp;
}
