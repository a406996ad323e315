// What passes between main and the thread that speaks MCP to one server.
import type { CallToolResult } from '@modelcontextprotocol/server'
import type { Progress } from '../../../core/gate/tool.ts'
import type { ChildTool } from '../child-tool.ts'

/** Below the bridge's own limit, so that a result that fits here reaches the client. */
export const MOST_MESSAGE_BYTES = 15 * 1024 * 1024
/** How long a call may go without progress. */
export const SILENCE_MS = 50_000

export interface ConnectOptions {
  version: string
  /** Null for stdio, whose bytes main passes on. */
  http: { url: string; headers: Record<string, string>; company: Readonly<Record<string, string>> } | null
}

export interface ThreadApi {
  /** Resolves when the server's output has been read, and more may come. */
  read(bytes: Uint8Array): Promise<void>
  call(
    id: number,
    name: string,
    input: Record<string, unknown>,
    answerWithinMs: number,
  ): Promise<CallToolResult>
  cancel(id: number): void
  close(): void
}

export interface MainApi {
  write(text: string): void
  log(text: string): void
  tools(tools: ChildTool[]): void
  progress(id: number, update: Progress): void
  end(cause: string): void
}
