import { createHash } from 'node:crypto';
import { parseIndex } from './index-file.ts';

/** What one of git's own files means. `git status` rewrites the dates in the index, which changes nothing in it. */
export function senseOf(path: string, bytes: Buffer): string {
  const entries = path.endsWith('/index') && parseIndex(bytes);
  return createHash('sha256')
    .update(entries ? JSON.stringify(entries) : bytes)
    .digest('hex');
}
