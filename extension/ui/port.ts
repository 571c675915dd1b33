// Each page imports this first, so that the worker fetches the state while the rest of the script runs.
export const port = chrome.runtime.connect();
export const ownWindow = chrome.windows.getCurrent().then(({ id = -1 }) => id);
