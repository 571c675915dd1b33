import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../protocol/errors.ts';
import type { OwnerState, ownerHostContract } from '../../protocol/owner.ts';
import type { Caller } from '../../protocol/rpc.ts';
import { visible } from '../../protocol/text.ts';
import { Button } from './buttons.tsx';
import type { Act, SectionProps } from './parts.tsx';

export interface ScreenProps {
  state: OwnerState;
  host: Caller<typeof ownerHostContract>;
}

interface FrameProps extends ScreenProps {
  /** Beside Pause all, and below it. */
  tools?: ComponentChildren;
  nav?: ComponentChildren;
  /** A new one starts at the top. */
  view?: string;
  children(props: SectionProps): ComponentChildren;
}

/** What the popup and the panel have in common. Only the main part scrolls, so Pause all is always in view. */
export function Frame({ state, host, tools, nav, view, children }: FrameProps): JSX.Element {
  const [failure, setFailure] = useState<string>();
  useEffect(() => setFailure(undefined), [view]);
  const act: Act = (method, params, failed) => {
    if (!failed) setFailure(undefined);
    return host.call(method, params).catch((error: unknown) => void (failed ?? setFailure)(messageOf(error)));
  };
  const { paused, profile } = state;
  const problem = state.configProblem ?? failure;
  return (
    <>
      <header>
        <div class="bar">
          <h1 tabIndex={-1}>Chaperone</h1>
          <span class="note mode">{profile}</span>
          {tools}
          <Button kind={paused ? 'primary' : undefined} onClick={() => act('setPaused', { paused: !paused })}>
            {paused ? 'Resume all' : 'Pause all'}
          </Button>
        </div>
        {nav}
        {paused && (
          <p role="status" class="banner">
            All agents are paused
          </p>
        )}
        {problem && (
          <p role="alert" class="banner critical">
            {visible(problem)}
          </p>
        )}
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a pane that scrolls must be reachable by keyboard */}
      <main key={view} tabIndex={0}>
        <div class="content">{children({ state, act })}</div>
      </main>
    </>
  );
}
