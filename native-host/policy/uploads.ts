import * as z from 'zod';
import { assessSite, shownUrl } from './browser.ts';
import type { Rules } from './rule.ts';

/** The files themselves are judged as reads. */
export const uploadEffect = z.object({ kind: z.literal('upload'), url: z.string(), paths: z.array(z.string()) });

export const uploadRules: Rules<z.infer<typeof uploadEffect>> = {
  upload: {
    changes: true,
    assess: ({ url }, situation) => [
      assessSite(url, 'act', situation),
      { rule: 'page.upload', risk: 'high', reason: "This gives the owner's files to a site." },
    ],
    describe: ({ url, paths }) => ({ what: 'Upload files', where: shownUrl(url), detail: paths.join('\n') }),
  },
};
