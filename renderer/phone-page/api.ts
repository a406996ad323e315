// The page's calls to main, and its session.
import { create } from 'zustand'

const TOKEN_KEY = 'drawbridge session'

export const useSession = create<{ token: string | null }>(() => ({ token: localStorage.getItem(TOKEN_KEY) }))

export function setToken(token: string | null): void {
  if (token) localStorage.setItem(TOKEN_KEY, token)
  else localStorage.removeItem(TOKEN_KEY)
  useSession.setState({ token })
}

/** No answer came from Drawbridge, so the call may or may not have acted. */
export class Unreachable extends Error {
  constructor() {
    super('Drawbridge does not answer. The computer may be asleep or offline, or its tunnel may be closed.')
  }
}

export async function call<Output>(name: string, input: object = {}, signal?: AbortSignal): Promise<Output> {
  const { token } = useSession.getState()
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) }
  const response = await fetch(`api/${name}`, {
    method: 'POST',
    headers,
    body: JSON.stringify(input),
    signal,
  }).catch(() => null)
  const output = await response?.json().catch(() => null)
  if (response?.ok && output) return output
  // A tunnel or a proxy that cannot reach Drawbridge answers in its own way.
  if (typeof output?.message !== 'string') throw new Unreachable()
  if (response?.status === 401 && token === useSession.getState().token) setToken(null)
  throw new Error(output.message)
}
