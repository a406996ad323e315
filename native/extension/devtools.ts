// The part of the DevTools protocol that is used here, and the one way to speak it.
import { Failure } from '../../main/model/failure.ts'

/** A background tab can leave a command unanswered for good. */
const COMMAND_MS = 15_000

export interface FrameTree {
  frame: {
    id: string
    parentId?: string
    loaderId: string
    url: string
    unreachableUrl?: string
    mimeType?: string
  }
  childFrames?: FrameTree[]
}

export interface AxNode {
  nodeId: string
  ignored: boolean
  ignoredReasons?: { name: string }[]
  role?: { value: string }
  name?: { value: string; sources?: { type: string; value?: unknown; superseded?: boolean }[] }
  value?: { value: unknown }
  properties?: { name: string; value: { value?: unknown; relatedNodes?: { backendDOMNodeId: number }[] } }[]
  parentId?: string
  childIds?: string[]
  backendDOMNodeId?: number
}

export interface RemoteObject {
  type: string
  subtype?: string
  value?: unknown
  description?: string
  objectId?: string
  preview?: { overflow: boolean; properties: { name: string; type: string; value?: string }[] }
}

export interface ExceptionDetails {
  text: string
  exception?: RemoteObject
  url?: string
  lineNumber: number
  executionContextId?: number
}

export interface Evaluated {
  result: RemoteObject
  exceptionDetails?: ExceptionDetails
}

export interface DragData {
  items: object[]
  dragOperationsMask: number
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
  'Page.frameAttached': { frameId: string; parentFrameId: string }
  'Page.frameNavigated': { frame: FrameTree['frame']; type: string }
  'Page.navigatedWithinDocument': { frameId: string; url: string }
  'Input.dragIntercepted': { data: DragData }
  'Runtime.executionContextCreated': {
    context: { id: number; origin: string; auxData?: { frameId?: string; isDefault?: boolean } }
  }
  'Runtime.executionContextDestroyed': { executionContextId: number }
  'Runtime.executionContextsCleared': object
  'Runtime.consoleAPICalled': {
    type: string
    args: RemoteObject[]
    executionContextId: number
    timestamp: number
  }
  'Runtime.exceptionThrown': { exceptionDetails: ExceptionDetails; timestamp: number }
  'Log.entryAdded': {
    entry: { level: string; text: string; timestamp: number; url?: string; networkRequestId?: string }
  }
  'Network.requestWillBeSent': {
    requestId: string
    frameId?: string
    type?: string
    request: { url: string; method: string }
  }
  'Network.responseReceived': {
    requestId: string
    response: { status: number }
  }
  'Network.loadingFailed': {
    requestId: string
    errorText: string
    canceled?: boolean
    blockedReason?: string
    corsErrorStatus?: { corsError: string }
  }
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
