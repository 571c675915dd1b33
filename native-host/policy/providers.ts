import * as z from 'zod';
import { providerNameSchema } from '../../protocol/agent.ts';
import { parseUrl } from '../../protocol/text.ts';

const isLoopback = (host: string): boolean => /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(host);

/** Everything that the agent reads and types goes to a provider, so only loopback may do without TLS. */
export function isSafeEndpoint(address: string): boolean {
  const url = parseUrl(address);
  if (!url) return false;
  return /^(?:wss|https):$/.test(url.protocol) || (/^(?:ws|http):$/.test(url.protocol) && isLoopback(url.hostname));
}

export const keyVariableSchema = z.string().regex(/^[A-Za-z_]\w*$/, "expected a variable's name, not its value");

const providerSchema = z.strictObject({
  /** The rest of the address may hold a key, and is stored apart. */
  origin: z.string().refine(isSafeEndpoint),
  keyVariable: keyVariableSchema.optional(),
});
export type Provider = z.infer<typeof providerSchema>;

export const providersSchema = z.record(providerNameSchema, providerSchema);
type Providers = z.infer<typeof providersSchema>;

export const narrowProviders = (a: Providers, b: Providers): Providers =>
  Object.fromEntries(
    Object.entries(a).filter(([name, provider]) => JSON.stringify(provider) === JSON.stringify(b[name])),
  );

export const weakerWithProvider = [
  'the provider sees every page, and all that is typed or uploaded',
  'the site list holds only as far as the provider honours DevTools, and does not cover WebSockets or WebRTC',
  'a held request may be sent if the connection drops',
  'a page can hide a closed shadow root, and with it a frame from the mask in screenshots',
  'there are no downloads, and the owner cannot watch or take over a tab',
];
