// A tool says what it will do before it does it, and knows nothing of approvals or audit.
import type { CallToolResult, Tool as Listing, ToolAnnotations } from '@modelcontextprotocol/server'
import type { z } from 'zod'
import type { Action } from '../../model/action.ts'
import type { Client } from '../../model/client.ts'
import type { ClientInput } from '../../model/client-input.ts'
import type { Confinement } from '../../model/confinement.ts'
import type { Allow, Policy } from '../../model/decision.ts'
import type { Block } from '../../model/request.ts'

export interface PlanContext {
  client: Client
  policy: Policy
}

export interface Progress {
  progress: number
  total?: number
  message?: string
}

export interface RunContext extends PlanContext {
  decision: Allow
  /** The sandbox for a confined command under this decision. */
  confinement: Confinement
  /** Fires when the client cancels or is unpaired, and on the kill switch. */
  signal: AbortSignal
  /** Clients give up after a minute, so answer by this time (epoch ms), with a handle if need be. */
  deadline: number
  progress(update: Progress): void
  /** Set if the client takes a child server's questions during this call. */
  input?: ClientInput
  /** An audit event that names this id is shown in the call's row. */
  callId?: number
  /** Takes a further action through the gate in mid-call, such as a redirect's target. Throws the refusal. */
  permit(action: Action, summary: string): Promise<Allow>
  /** Names the terminal or run that the call has opened, for which the gate may then grant typing. */
  noteOpened(id: string): void
  /** Adds to the audit event of the outcome, as in `{ change_id }` or `{ exit_code }`. */
  noteOutcome(detail: Record<string, unknown>): void
  /** For a program that outlives the call: how it ends is recorded in the call's row. */
  noteExit(detail: Promise<Record<string, unknown>>): void
}

export interface Tool<Input = unknown, Plan extends Action = Action> {
  name: string
  description: string
  input: z.ZodType<Input>
  /** Listed in place of `input`'s own, for a child server's tool. */
  schemas?: Pick<Listing, 'inputSchema' | 'outputSchema'>
  annotations: ToolAnnotations
  /** Whether this client is offered the tool. Call `tools.changed.emit()` when the answer changes. */
  offeredTo?(client: Client): boolean
  /** False leaves it out of this client's list, though the client may call it. */
  isListedFor?(client: Client): boolean
  /** The call that this one stands for. The gate takes that call in its place, so requests and the log name the real tool. */
  standsFor?(input: Input): { name: string; arguments: unknown }
  /** What a client is told when it calls the tool all the same. */
  whyNotOffered?: string
  /** Plain JSON with real paths and the exact command. It has no effects, and may be called again. */
  plan(input: Input, context: PlanContext): Plan | Promise<Plan>
  /** Follows "NAME wants to", as in "write ~/code/shop/a.ts". It is called for every call, so keep it cheap. */
  summary(plan: Plan, context: PlanContext): string
  /** What a request shows. It is made again after the answer, and the call fails if it has changed. */
  preview?(plan: Plan, context: PlanContext): Block[] | Promise<Block[]>
  /** Whether the preview can change while the call still does only what the user saw. */
  previewMayChange?(plan: Plan): boolean
  /** Whether what the plan was made for has gone or been replaced, which withdraws its request. */
  isOutdated?(plan: Plan): boolean
  /** What the audit log keeps of the plan, where the whole is too much. */
  recorded?(plan: Plan): Record<string, unknown>
  /** Throws a Failure to refuse. */
  run(plan: Plan, context: RunContext): CallToolResult | Promise<CallToolResult>
}

export function defineTool<Input, Plan extends Action>(tool: Tool<Input, Plan>): Tool {
  return tool
}

/**
 * Some clients show the model only the text, and others only the fields, so each must tell the whole
 * result. Use this where the text says nothing that the fields do not.
 */
export function reply(text: string, fields: Record<string, unknown>): CallToolResult {
  return { content: [{ type: 'text', text }], structuredContent: fields }
}

/**
 * @param lines What the fields hold in a form of their own.
 * @param notes Sentences that end the text and are also the field `note`, there without their brackets.
 */
export function replyWithNote(
  lines: readonly string[],
  notes: readonly (string | boolean | null | undefined)[],
  fields: Record<string, unknown> = {},
): CallToolResult {
  const said = notes.filter((note): note is string => Boolean(note))
  const note = said.map((each) => each.replace(/^\[(.*)\]$/s, '$1')).join('\n')
  return reply([...lines, ...said].join('\n'), { ...fields, ...(note && { note }) })
}

/** It has no fields, because a client that prefers them would show the model those and not the picture. */
export function replyWithPicture(text: string, mimeType: string, base64: string): CallToolResult {
  return {
    content: [
      { type: 'image', mimeType, data: base64 },
      { type: 'text', text },
    ],
  }
}
