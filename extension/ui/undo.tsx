import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { describeAction, type UndoPreview, type UndoRequest, undoObstacle } from '../../protocol/undo.ts';
import { Button, CarefulButton } from './buttons.tsx';
import { type Act, Quote, Section, type SectionProps, Theirs, When } from './parts.tsx';

/** What an undo would do, and the buttons that settle it. */
export function Preview({ preview, act, close }: { preview: UndoPreview; act: Act; close(): void }): JSX.Element {
  const obstacle = undoObstacle(preview);
  const { id, path, record, steps } = preview;
  const canUndo = !(record && steps.length === 0);
  const settle = (mode: UndoRequest['mode']): Promise<void> => act('undo', { id, mode, path }).then(close);
  return (
    <div class="card request">
      <strong>Undo would</strong>
      <ul>
        {preview.steps.map((step) => (
          <li key={step.path}>
            {describeAction(step)} <Theirs text={step.path} />
            {step.to && (
              <>
                {' back to '}
                <Theirs text={step.to} />
              </>
            )}
            {step.diff && <Quote text={step.diff} format="diff" caption="" />}
          </li>
        ))}
        {preview.steps.length === 0 && <li>change nothing</li>}
      </ul>
      {preview.more > 0 && <p class="note">and {preview.more} more</p>}
      {obstacle && (
        <p role="alert" class="flag">
          {obstacle}
        </p>
      )}
      <div class="buttons">
        <Button onClick={close}>Cancel</Button>
        {obstacle && !path && <CarefulButton onClick={() => settle('skip')}>Keep and forget</CarefulButton>}
        {canUndo && (
          <CarefulButton kind={obstacle ? 'danger' : 'primary'} onClick={() => settle(obstacle ? 'force' : 'safe')}>
            {obstacle ? 'Undo anyway' : 'Undo'}
          </CarefulButton>
        )}
      </div>
    </div>
  );
}

export function LastChange({ state: { lastChange }, act }: SectionProps): JSX.Element | null {
  const [preview, setPreview] = useState<UndoPreview | null>();
  // An open preview stays as it is, so that a newer change cannot slip under the button.
  const change = preview ?? lastChange;
  if (!change) return null;
  return (
    <Section title="Last change">
      <div class="row">
        <span>
          <Theirs text={change.label} /> in <Theirs text={change.workspace} />{' '}
          <span class="note">
            <When time={change.time} />
          </span>
        </span>
        {!preview && <Button onClick={async () => setPreview(await act('previewUndo', {}))}>Preview undo</Button>}
      </div>
      {preview && <Preview preview={preview} act={act} close={() => setPreview(undefined)} />}
    </Section>
  );
}
