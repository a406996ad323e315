// What a child server can ask of the client that is calling it: an answer from the user, or from the model.

export const INPUT_KINDS = ['form', 'url', 'sampling'] as const
export type InputKind = (typeof INPUT_KINDS)[number]

export interface InputRequest {
  method: 'elicitation/create' | 'sampling/createMessage'
  params: Record<string, unknown>
}

/** Both are keyed by the names that the server gave its questions. */
export type InputRequests = Record<string, InputRequest>
export type InputResponses = Record<string, unknown>

/** The way back to a client during one of its calls. */
export interface ClientInput {
  accepts: readonly InputKind[]
  /** Throws if the client refuses or goes, and when `signal` fires. */
  ask(requests: InputRequests, signal: AbortSignal): Promise<InputResponses>
}

export function kindOfInput({ method, params }: InputRequest): InputKind {
  if (method === 'sampling/createMessage') return 'sampling'
  return params.mode === 'url' ? 'url' : 'form'
}
