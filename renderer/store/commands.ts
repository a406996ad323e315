// Commands to main, by what should happen to a failure: thrown, toasted, or kept for a form to show.
import { useEffect, useState } from 'react'
import type { CommandName, InputOf, OutputOf } from '../../preload/contract/contract.ts'
import { toast } from './toasts.ts'

type Input<Name extends CommandName> =
  undefined extends InputOf<Name> ? [input?: InputOf<Name>] : [input: InputOf<Name>]

export class CommandError extends Error {
  readonly code: string

  constructor(code: string, message: string) {
    super(message)
    this.code = code
  }
}

/** Throws a CommandError if main refuses. */
export async function send<Name extends CommandName>(
  name: Name,
  ...[input]: Input<Name>
): Promise<OutputOf<Name>> {
  const reply = await window.drawbridge.send(name, input as InputOf<Name>)
  if (!reply.ok) throw new CommandError(reply.code, reply.message)
  return reply.value
}

/** Shows a failure as a toast, and tells whether the command worked. */
export async function act<Name extends CommandName>(name: Name, ...input: Input<Name>): Promise<boolean> {
  try {
    await send(name, ...input)
    return true
  } catch (error) {
    toast((error as Error).message, { tone: 'failure' })
    return false
  }
}

export interface Task {
  /** Tells whether `work` finished without throwing. */
  run(work: () => Promise<unknown>): Promise<boolean>
  busy: boolean
  error: string | null
  clear(): void
}

/** For a form, which shows a failure beside its field. */
export function useTask(): Task {
  const [busy, setBusy] = useState(false)
  const [error, setError] = useState<string | null>(null)

  async function run(work: () => Promise<unknown>): Promise<boolean> {
    setBusy(true)
    setError(null)
    try {
      await work()
      return true
    } catch (failure) {
      setError((failure as Error).message)
      return false
    } finally {
      setBusy(false)
    }
  }

  return { run, busy, error, clear: () => setError(null) }
}

export interface Query<Value> {
  /** The last answer, which stays while the next one is on its way. */
  value: Value | undefined
  error: string | null
  reload(): void
}

/** Sends a query on mount, and again whenever its input or `revision` changes. */
export function useQuery<Name extends CommandName>(
  name: Name,
  input: InputOf<Name>,
  revision?: unknown,
): Query<OutputOf<Name>> {
  const [result, setResult] = useState<{ value?: OutputOf<Name>; error: string | null }>({ error: null })
  const [attempt, setAttempt] = useState(0)

  useEffect(() => {
    let wanted = true
    void window.drawbridge.send(name, input).then((reply) => {
      if (wanted) setResult(reply.ok ? { value: reply.value, error: null } : { error: reply.message })
    })
    return () => {
      wanted = false
    }
  }, [name, JSON.stringify(input), revision, attempt])

  return { value: result.value, error: result.error, reload: () => setAttempt((count) => count + 1) }
}
