import type { ElementInfo } from '../../protocol/driver.ts';
import { Failure } from '../../protocol/errors.ts';
import type { Params, Result } from '../../protocol/rpc.ts';
import { webOrigin } from '../../protocol/text.ts';
import { Aim } from './aim.ts';
import { isSecret, labelOf, watchPasswords } from './aria.ts';
import type { PageContract, PageReply, PageRequest } from './contract.ts';
import { fromPage } from './dom.ts';
import { prepareField, readBack, select } from './fields.ts';
import { answerGreetings, focusedFrame, frameAddress, greetFrame } from './frames.ts';
import { Refs } from './refs.ts';
import { Views } from './views.ts';
import { nextChange } from './wait.ts';

type Methods = {
  [M in keyof PageContract]: (
    params: Params<PageContract, M>,
  ) => Result<PageContract, M> | Promise<Result<PageContract, M>>;
};

function describe(element: Element): ElementInfo {
  if (element instanceof HTMLIFrameElement) throw new Failure('not_actionable', 'The focus is inside a frame.');
  // `href="#"` and `role="button"` mark a link that is really a button.
  const isLink =
    element instanceof HTMLAnchorElement && !element.role && !/^#?$/.test(element.getAttribute('href') ?? '');
  const link = isLink && webOrigin(element.href) ? fromPage(element.href) : undefined;
  return { label: fromPage(labelOf(element)), link, secret: isSecret(element) };
}

function createMethods(refs: Refs, aim: Aim): Methods {
  const views = new Views(refs);
  const top = (kind: 'start' | 'changes'): Result<PageContract, 'start'> => {
    const { title, sections, whole, httpStatus } = views.view({ kind }, true);
    const content = [...(kind === 'start' ? [title] : []), ...sections.filter((section) => 'text' in section)];
    return { shows: kind === 'start' && whole ? 'page' : kind, content, httpStatus };
  };
  return {
    view: async ({ request, onWhite }) => {
      // Lets what the action queued run first.
      if (request.kind === 'changes') await new Promise((resolve) => setTimeout(resolve));
      return views.view(request, onWhite);
    },
    nextChange: ({ ms }) => nextChange(ms),
    start: () => top('start'),
    changes: () => new Promise((resolve) => setTimeout(resolve)).then(() => top('changes')),
    greetFrame: ({ ref, token }) => greetFrame(refs.resolve(ref), token),
    frameAddress: ({ ref }) => frameAddress(refs.resolve(ref)),
    focusedFrame: () => focusedFrame(refs),
    describe: ({ ref }) => describe(ref ? refs.resolve(ref) : (document.activeElement ?? document.documentElement)),
    aim: ({ ref }) => aim.at(refs.resolve(ref)),
    landed: () => aim.landed(),
    prepareField: ({ ref, value }) => prepareField(refs.resolve(ref), value),
    readBack: ({ ref, value }) => readBack(refs.resolve(ref), value),
    select: ({ ref, values }) => select(refs.resolve(ref), values),
  };
}

/**
 * Serves the driver in one document. Call it before the page's scripts run, so that its listeners come first.
 * What it gives to `announce` must come out of the tab's `TabPort.announced`.
 */
export function createPage(announce: (token: string) => void): (request: PageRequest) => Promise<PageReply> {
  answerGreetings(announce);
  watchPasswords();
  const aim = new Aim();
  let served: { refs: Refs; methods: Methods } | undefined;
  return async <M extends keyof PageContract>({ method, params, prefix }: PageRequest<M>): Promise<PageReply> => {
    if (!served) {
      const refs = new Refs(prefix);
      served = { refs, methods: createMethods(refs, aim) };
    }
    const about = { prefix: served.refs.prefix, opaqueUrl: fromPage('').source === 'null' ? location.href : undefined };
    try {
      return { ...about, result: await served.methods[method](params) };
    } catch (error) {
      return { ...about, error: Failure.from(error).toWire() };
    }
  };
}
