// What one command may use of the machine.
import * as z from 'zod';

const megabytes = (initial: number) => z.int().min(1).max(10_000_000).default(initial);

export const limitsSchema = z.strictObject({
  memoryMegabytes: megabytes(8000),
  processes: z.int().min(4).max(1_000_000).default(1000),
  tmpMegabytes: megabytes(2000),
  homeMegabytes: megabytes(2000),
  cacheMegabytes: megabytes(10_000),
});
export type Limits = z.infer<typeof limitsSchema>;

export const narrowLimits = (current: Limits, stored: Limits): Limits => ({
  memoryMegabytes: Math.min(current.memoryMegabytes, stored.memoryMegabytes),
  processes: Math.min(current.processes, stored.processes),
  tmpMegabytes: Math.min(current.tmpMegabytes, stored.tmpMegabytes),
  homeMegabytes: Math.min(current.homeMegabytes, stored.homeMegabytes),
  cacheMegabytes: Math.min(current.cacheMegabytes, stored.cacheMegabytes),
});
