import { createHash } from 'node:crypto';
import { crc32, deflateSync } from 'node:zlib';

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  const framed = Buffer.alloc(body.length + 8);
  framed.writeUInt32BE(data.length);
  body.copy(framed, 4);
  framed.writeUInt32BE(crc32(body), body.length + 4);
  return framed;
}

/** 200 by 200 pixels of grey noise. The browser does not count a plain image as the largest paint. */
export function noisyPng() {
  const row = (_, y) => [0, ...createHash('shake256', { outputLength: 200 }).update(String(y)).digest()];
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', Buffer.from('000000c8000000c80800000000', 'hex')),
    chunk('IDAT', deflateSync(Buffer.from(Array.from({ length: 200 }, row).flat()))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}
