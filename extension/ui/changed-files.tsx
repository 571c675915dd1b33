import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { type FileChange, fileText } from '../../protocol/history.ts';
import { visibleLine } from '../../protocol/text.ts';
import type { UndoChoice, UndoPreview } from '../../protocol/undo.ts';
import { Button } from './buttons.tsx';
import { type Act, Quote, Said } from './parts.tsx';
import { Preview } from './undo.tsx';

const shownAtFirst = 5;

interface UndoableProps {
  /** Without it there is nothing to take back. */
  choice: UndoChoice | undefined;
  text: string;
  label?: string;
  act: Act;
  children?: ComponentChildren;
}

/** A row with the button that previews its undo, and below it that preview. */
function Undoable({ choice, text, label, act, children }: UndoableProps): JSX.Element {
  const [preview, setPreview] = useState<UndoPreview | null>();
  const row = useRef<HTMLDivElement>(null);
  // A long preview scrolls its row out of view, and takes the focus with it when it goes.
  const close = (): void => {
    setPreview(undefined);
    row.current?.focus();
  };
  return (
    <>
      <div class="row top" ref={row} tabIndex={-1}>
        <div>{children}</div>
        {choice && !preview && (
          <Button kind="link" label={label} onClick={async () => setPreview(await act('previewUndo', choice))}>
            {text}
          </Button>
        )}
      </div>
      {choice && preview === null && (
        <p role="status" class="flag">
          This is no longer on record.
        </p>
      )}
      {choice && preview && <Preview preview={preview} act={act} close={close} />}
    </>
  );
}

function File({ file, change, act }: { file: FileChange['files'][number]; change: FileChange; act: Act }): JSX.Element {
  const [diff, setDiff] = useState<string | null>();
  const { path, undone } = file;
  const isKept = change.state === 'undoable' && !undone;
  const name = <Said sentence={fileText(file)} />;
  const load = async (): Promise<void> => {
    if (diff === undefined) setDiff(await act('fileDiff', { checkpoint: change.checkpoint, path }));
  };
  // The folders that a move has made go back with it.
  const isApart = file.change === 'moved' || change.files[0]?.change !== 'moved';
  const choice = isKept && isApart ? { id: change.checkpoint, path: isOnly(change) ? undefined : path } : undefined;
  return (
    <Undoable choice={choice} text="Undo…" label={`Undo ${visibleLine(path)}`} act={act}>
      {isKept && file.change !== 'moved' && !path.endsWith('/') ? (
        <details onToggle={load}>
          <summary>{name}</summary>
          {diff && <Quote text={diff} format="diff" caption="" />}
          {(diff === null || diff === '') && (
            <p class="note">No diff: the file is empty, secret, binary or too large.</p>
          )}
        </details>
      ) : (
        <div class="plain">
          {name} {(undone || change.state === 'undone') && <span class="chip">undone</span>}
        </div>
      )}
    </Undoable>
  );
}

const isOnly = ({ files, more }: FileChange): boolean =>
  files[0]?.change === 'moved' || files.filter(({ undone }) => !undone).length + more === 1;

/** The files of one change, each with its diff and the way to take it back. */
export function ChangedFiles({ change, act }: { change: FileChange; act: Act }): JSX.Element {
  const { checkpoint, files, more, state } = change;
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? files : files.slice(0, shownAtFirst);
  const choice = state === 'undoable' && !isOnly(change) ? { id: checkpoint } : undefined;
  return (
    <div class="files">
      {shown.map((file) => (
        <File key={file.path} file={file} change={change} act={act} />
      ))}
      <Undoable choice={choice} text="Undo all…" act={act}>
        {shown.length < files.length ? (
          <Button kind="link" onClick={() => setWhole(true)}>
            and {files.length - shown.length + more} more
          </Button>
        ) : (
          more > 0 && <span class="note">and {more} more</span>
        )}
        {state === 'forgotten' && <span class="chip">no longer kept</span>}
      </Undoable>
    </div>
  );
}
