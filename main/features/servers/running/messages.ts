// What passes between main and the thread that speaks MCP to one server.
import type { CallToolResult } from '@modelcontextprotocol/server'
import type { Progress } from '../../../core/gate/tool.ts'
import type { FailureCode } from '../../../model/failure.ts'
import type { ChildTool } from '../child-tool.ts'

/** Below the bridge's own limit, so that a result that fits here reaches the client. */
export const MOST_MESSAGE_BYTES = 15 * 1024 * 1024
/** How long a call may go without progress. */
export const SILENCE_MS = 50_000

export interface Opening {
  version: string
  /** Null for stdio, whose bytes main passes on. */
  http: { url: string; headers: Record<string, string> } | null
}

export type ToThread =
  | { type: 'output'; bytes: Uint8Array }
  | { type: 'call'; id: number; name: string; arguments: Record<string, unknown>; answerWithinMs: number }
  | { type: 'cancel'; id: number }
  | { type: 'close' }

export type FromThread =
  | { type: 'input'; text: string }
  /** The last output has been read, and more may come. */
  | { type: 'read' }
  | { type: 'log'; text: string }
  | { type: 'tools'; tools: ChildTool[] }
  | { type: 'progress'; id: number; update: Progress }
  | { type: 'result'; id: number; result: CallToolResult }
  | { type: 'error'; id: number; code: FailureCode; message: string }
  | { type: 'ended'; cause: string }
