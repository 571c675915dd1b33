import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** Resident megabytes of the processes that were started in `world`, the browser's apart. Linux only. */
export function ownMemory(world) {
  let total = 0;
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    try {
      if (!readFileSync(`/proc/${pid}/environ`, 'utf8').includes(world.folder)) continue;
      if (/chrom(?:e|ium)(?:_crashpad_handler)?$/.test(readlinkSync(`/proc/${pid}/exe`))) continue;
      total += Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
    } catch {
      // The process has ended, or is another user's.
    }
  }
  return total;
}
