import type { Logger } from 'pino';
import type { Approvals } from './approvals/approvals.ts';
import type { GrantBook } from './approvals/grant-book.ts';
import type { AuditLog } from './audit/log.ts';
import type { Browser } from './browser/browser.ts';
import type { Downloads } from './browser/downloads.ts';
import type { Handovers } from './browser/handovers.ts';
import type { Checkpoints } from './checkpoints/checkpoints.ts';
import type { LiveConfig } from './config/live.ts';
import type { Devtools } from './devtools/devtools.ts';
import type { Traffic } from './guard/traffic.ts';
import type { Home } from './home.ts';
import type { Judge } from './judge.ts';
import type { Provenance } from './provenance/provenance.ts';
import type { Runner } from './sandbox/runner.ts';
import type { Sessions } from './sessions.ts';
import type { Terminals } from './terminal/terminals.ts';
import type { Files } from './workspace/files.ts';

/** The long-lived parts of the host. They are wired together in host.ts. */
export interface Services {
  home: Home;
  log: Logger;
  config: LiveConfig;
  audit: AuditLog;
  sessions: Sessions;
  approvals: Approvals;
  /** `grants.configFor(session)` is the config with that agent's passing grants in it. */
  grants: GrantBook;
  judge: Judge;
  traffic: Traffic;
  provenance: Provenance;
  browser: Browser;
  devtools: Devtools;
  downloads: Downloads;
  handovers: Handovers;
  checkpoints: Checkpoints;
  files: Files;
  runner: Runner;
  terminals: Terminals;
}
