import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';

const maxSettingsBytes = 100_000;

/** Undefined for anything but a small regular file. */
export function readSettings(path: string): string | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    return stats.isFile() && stats.size <= maxSettingsBytes ? readFileSync(descriptor, 'utf8') : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
