// Tells which frame an event of the log comes from, at the moment when it comes. A later look at the tab
// would be too late: the frame may hold another site's page by then.
import type { Event, FrameTree } from './devtools.ts'

const MOST_FRAMES = 1000

interface KnownFrame {
  session: string
  parentId?: string
  url: string
  /** Of its scripts, once it has any. */
  origin?: string
}

export class LogSources {
  readonly #frames = new Map<string, KnownFrame>()
  /** The frame of each script context, by session and id. Other extensions' contexts are left out. */
  readonly #contexts = new Map<string, { frameId: string; origin: string }>()
  /** Every address that a session's frames have had since the top frame's document came. */
  readonly #visited = new Map<string, Set<string>>()

  addTree(session: string, { frame, childFrames = [] }: FrameTree): void {
    if (frame.url || !this.#frames.has(frame.id)) this.#set(session, frame)
    for (const child of childFrames) this.addTree(session, child)
  }

  hear(session: string, event: Event): void {
    if (event.method === 'Page.frameAttached' && !this.#frames.has(event.frameId)) {
      this.#set(session, { id: event.frameId, parentId: event.parentFrameId, url: '' })
    } else if (event.method === 'Page.frameNavigated') {
      if (!session && !event.frame.parentId) for (const known of [this.#frames, this.#visited]) known.clear()
      this.#set(session, event.frame)
    } else if (event.method === 'Page.navigatedWithinDocument') {
      const { parentId } = this.#frames.get(event.frameId) ?? {}
      if (this.#frames.has(event.frameId)) this.#set(session, { id: event.frameId, parentId, url: event.url })
    } else if (event.method === 'Runtime.executionContextCreated') {
      const { id, origin, auxData: { frameId, isDefault } = {} } = event.context
      if (!frameId || !isDefault) return
      this.#contexts.set(`${session} ${id}`, { frameId, origin })
      const frame = this.#frames.get(frameId)
      if (frame) frame.origin = origin
    } else if (event.method === 'Runtime.executionContextDestroyed') {
      this.#contexts.delete(`${session} ${event.executionContextId}`)
    } else if (event.method === 'Runtime.executionContextsCleared') {
      this.#forgetContexts(session)
    } else if (event.method === 'Target.detachedFromTarget') {
      this.#forgetContexts(event.sessionId)
      this.#visited.delete(event.sessionId)
    }
  }

  /** The addresses of a frame and of those around it. Empty if one of them is unknown. */
  ofFrame(id = ''): string[] {
    const frame = this.#frames.get(id)
    if (!frame) return []
    if (frame.parentId === undefined) return [frame.url]
    const around = this.ofFrame(frame.parentId)
    if (!around[0]) return []
    // Another site's frame can turn itself into a blank one, and keeps its origin.
    const isParents =
      frame.url === 'about:srcdoc' || (isBlank(frame.url) && frame.origin === originOf(around[0]))
    return isParents ? around : [frame.url, ...around]
  }

  /** The same for a frame that is about to load this address. */
  ofNavigation(id: string | undefined, url: string): string[] {
    const frame = this.#frames.get(id ?? '')
    if (frame?.parentId === undefined) return frame ? [bare(url)] : []
    const around = this.ofFrame(frame.parentId)
    return around.length > 0 ? [bare(url), ...around] : []
  }

  ofContext(session: string, id?: number): string[] {
    const context = this.#contexts.get(`${session} ${id}`)
    if (!context) return []
    const sources = this.ofFrame(context.frameId)
    // The last words of the document that the frame had before are not the new one's.
    return context.origin.startsWith('http') && context.origin !== originOf(sources[0] ?? '') ? [] : sources
  }

  /** For an event that names no frame, and so may come from any that its process has had. */
  ofSession(session: string): string[] {
    const own = [...this.#frames].filter(([, frame]) => frame.session === session && frame.url !== '')
    const now = own.flatMap(([id]) => this.ofFrame(id))
    return now.length > 0 ? [...new Set([...now, ...(this.#visited.get(session) ?? [])])] : []
  }

  #set(session: string, { id, parentId, url, unreachableUrl }: Omit<FrameTree['frame'], 'loaderId'>): void {
    const address = bare(unreachableUrl ?? url)
    if (this.#frames.size < MOST_FRAMES || this.#frames.has(id))
      this.#frames.set(id, { session, parentId, url: address })
    const visited = this.#visited.get(session) ?? new Set()
    // No scope covers the empty address, which stands for those that there is no room for.
    if (address.startsWith('http')) visited.add(visited.size < MOST_FRAMES ? address : '')
    this.#visited.set(session, visited)
  }

  #forgetContexts(session: string): void {
    for (const key of this.#contexts.keys()) if (key.startsWith(`${session} `)) this.#contexts.delete(key)
  }
}

function isBlank(url: string): boolean {
  return /^(about:blank|blob:|$)/.test(url)
}

function bare(url: string): string {
  return url.replace(/[?#].*/s, '')
}

export function originOf(url: string): string | undefined {
  return URL.parse(url)?.origin
}
