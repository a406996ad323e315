// Decides when the phones get a push message, and what it says.
import type { Needs } from '../../core/needs.ts'
import type { Absence } from '../../model/away.ts'

/** A user at the desk gets this long to answer there. The rest of a call's 45 seconds is left for the phone. */
export const DESK_FIRST_MS = 10_000
/** A burst becomes one message, and a flood one message in this time. */
export const PAUSE_MS = 15_000

export function startAlerts(
  { requests, killSwitch, onQuit }: Needs<'requests' | 'killSwitch' | 'onQuit'>,
  absence: Absence,
  push: (title: string) => void,
): void {
  const titles = new Set<string>()
  const due = new Set<string>()
  /** The requests that the last message counted. */
  let told = new Set<string>()
  let pause: NodeJS.Timeout | undefined

  function flush(): void {
    if (pause) return
    const waiting = requests.list()
    if (waiting.some(({ id }) => due.has(id) && !told.has(id))) {
      titles.add(waiting.length > 1 ? `${waiting.length} requests are waiting` : 'A request is waiting')
      told = new Set(waiting.map(({ id }) => id))
    }
    due.clear()
    if (titles.size === 0) return
    push([...titles].join('. '))
    titles.clear()
    pause = setTimeout(() => {
      pause = undefined
      flush()
    }, PAUSE_MS).unref()
  }

  requests.opened.on(({ id }) => {
    const tell = (): void => {
      due.add(id)
      flush()
    }
    setTimeout(tell, absence.isAway() ? 0 : DESK_FIRST_MS).unref()
  })
  absence.onMissed(({ title }) => {
    titles.add(title)
    flush()
  })

  // The kill switch closes the tunnel, so this may be the only confirmation that a phone gets.
  let wasDisabled = killSwitch.state !== null
  killSwitch.changed.on(() => {
    if (killSwitch.state && !wasDisabled) push('Drawbridge is disabled')
    wasDisabled = killSwitch.state !== null
  })
  onQuit(() => clearTimeout(pause))
}
