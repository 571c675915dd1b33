// What a request says, as named values.
import { isUtf8 } from 'node:buffer';
import type { Protocol } from 'devtools-protocol';
import { flatten } from '../policy/config.ts';

export interface Field {
  name: string;
  value: string;
}

export const headerOf = ({ headers }: Protocol.Network.Request, name: string): string | undefined =>
  Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1];

async function formFields(body: Buffer<ArrayBuffer>, type: string): Promise<Field[]> {
  const form = await new Response(body, { headers: { 'content-type': type } }).formData();
  return [...form].map(([name, value]) => ({
    name,
    value: typeof value === 'string' ? value : `[the file ${value.name}]`,
  }));
}

const jsonFields = (text: string): Field[] =>
  flatten(JSON.parse(text, (_, value: unknown) => (Array.isArray(value) ? { ...value } : value))).map(
    ([name, value]) => ({ name: name || 'body', value: String(value) }),
  );

async function bodyFields(request: Protocol.Network.Request): Promise<Field[]> {
  if (!request.hasPostData) return [];
  const entries = request.postDataEntries ?? [{}];
  const body = Buffer.concat(entries.map(({ bytes = '' }) => Buffer.from(bytes, 'base64')));
  const type = headerOf(request, 'content-type') ?? '';
  const isForm = /^(?:multipart\/form-data|application\/x-www-form-urlencoded)/i.test(type);
  const unseen = entries.some(({ bytes }) => bytes === undefined)
    ? [{ name: 'body', value: '[a file or a stream that cannot be shown]' }]
    : [];
  try {
    // Pages send JSON under any content type.
    return [
      ...(isForm && !/^[{[]/.test(body.toString('latin1', 0, 1))
        ? await formFields(body, type)
        : jsonFields(String(body))),
      ...unseen,
    ];
  } catch {
    const value = isUtf8(body) ? String(body) : `[${body.length} bytes that are not text]`;
    return [...(value ? [{ name: 'body', value }] : []), ...unseen];
  }
}

/** The values in the address, whose names start with `?`, then those in the body. */
export async function fieldsOf(request: Protocol.Network.Request): Promise<Field[]> {
  const query = [...new URL(request.url).searchParams].map(([name, value]) => ({ name: `?${name}`, value }));
  return [...query, ...(await bodyFields(request))];
}
