// The part of the DevTools protocol that is used here, and the one way to speak it.
import { Failure } from '../../main/model/failure.ts'

/** A background tab can leave a command unanswered for good. */
const COMMAND_MS = 15_000

export interface FrameTree {
  frame: { id: string; parentId?: string; loaderId: string; url: string; unreachableUrl?: string }
  childFrames?: FrameTree[]
}

export interface AxNode {
  nodeId: string
  ignored: boolean
  role?: { value: string }
  name?: { value: string; sources?: { type: string; value?: unknown; superseded?: boolean }[] }
  value?: { value: unknown }
  properties?: { name: string; value: { value?: unknown; relatedNodes?: { backendDOMNodeId: number }[] } }[]
  parentId?: string
  childIds?: string[]
  backendDOMNodeId?: number
}

export interface Evaluated {
  result: { value?: unknown }
  exceptionDetails?: { text: string; exception?: { description?: string } }
}

export interface Events {
  'Target.attachedToTarget': { sessionId: string; targetInfo: { type: string } }
  'Target.detachedFromTarget': { sessionId: string }
  'Fetch.requestPaused': { requestId: string; frameId: string; request: { url: string } }
  'Page.frameStartedLoading': { frameId: string }
  'Page.frameStoppedLoading': { frameId: string }
  'Page.javascriptDialogOpening': { url: string; type: string; message: string }
  'Page.javascriptDialogClosed': object
  'Page.fileChooserOpened': { frameId: string; backendNodeId: number }
  'Page.downloadWillBegin': { url: string }
}
export type Event = { [Method in keyof Events]: { method: Method } & Events[Method] }[keyof Events]

/** A tab, or one of its frames that runs in another process. */
export type Session = chrome.debugger.DebuggerSession

export async function command<Result = unknown>(
  session: Session,
  method: string,
  params: Record<string, unknown> = {},
  withinMs = COMMAND_MS,
): Promise<Result> {
  const { promise: late, reject } = Promise.withResolvers<never>()
  const failure = new Failure('unavailable', `The page did not answer in time (${method}). Look at it again.`)
  const timer = setTimeout(reject, withinMs, failure)
  try {
    return (await Promise.race([chrome.debugger.sendCommand(session, method, params), late])) as Result
  } finally {
    clearTimeout(timer)
  }
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms))
}
