import type { JSX } from 'preact';
import { Agents } from './agents.tsx';
import { Blocked } from './blocked.tsx';
import { Button } from './buttons.tsx';
import { Frame, type ScreenProps } from './frame.tsx';
import { ownWindow } from './port.ts';
import { Requests } from './requests.tsx';
import { Tabs } from './tabs.tsx';
import { LastChange } from './undo.tsx';

/** For quick answers. It closes at each click of an agent, so all that takes longer is in the panel. */
export function Popup(screen: ScreenProps): JSX.Element {
  const openPanel = async (): Promise<void> => chrome.sidePanel.open({ windowId: await ownWindow }).then(() => close());
  return (
    <Frame {...screen} tools={<Button onClick={openPanel}>Open panel</Button>}>
      {(props) => (
        <>
          <Requests {...props} grouped />
          <Agents {...props} />
          <Tabs {...props} />
          <Blocked {...props} />
          <LastChange {...props} />
        </>
      )}
    </Frame>
  );
}
