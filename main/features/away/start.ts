// Tells the user of long work's ends, and gathers on one card what happened while they were away.
//
// Whether the user missed an event is known only later, since they may have left a moment before it. So an
// event waits until the next input at the desk shows that it was seen, or until the user counts as away.
import { cleanText } from '../../core/audit/redact.ts'
import type { WorkEnd } from '../../core/away/work.ts'
import type { Needs } from '../../core/needs.ts'
import { LAPSED } from '../../core/requests/requests.ts'
import { Signal } from '../../lib/signal.ts'
import { type Absence, type AwayEvent, ON_PHONE } from '../../model/away.ts'
import { CHOICE_LABELS, type Request, sentenceOf } from '../../model/request.ts'
import { AwayCard } from './card.ts'
import { Presence } from './presence.ts'

type Parts = Needs<
  'paths' | 'host' | 'view' | 'notices' | 'keychain' | 'requests' | 'killSwitch' | 'work' | 'onQuit'
>

export const LOOK_EVERY_MS = 2000
const LONGEST_DETAIL = 300
const END_NOTICE = 'the end of long work'
const RESULTS = { finished: 'has ended', failed: 'has failed', interrupted: 'was interrupted' }

/** Start it before the features that report what an earlier start left unfinished. */
export function startAway(core: Parts): Absence {
  const { view, notices, requests, killSwitch } = core
  const card = new AwayCard(core.paths.data)
  const presence = new Presence(core.host)
  const missed = new Signal<AwayEvent>()
  let undecided: AwayEvent[] = []
  let awaitsReturn = false
  let timer: NodeJS.Timeout | undefined

  function eventOf(draft: Omit<AwayEvent, 'at'>): AwayEvent {
    return {
      ...draft,
      at: Date.now(),
      detail: cleanText(draft.detail, LONGEST_DETAIL, core.keychain.secrets),
    }
  }

  function putOnCard(events: readonly AwayEvent[]): void {
    card.add(events)
    awaitsReturn = true
    for (const event of events) missed.emit(event)
  }

  function look(): void {
    clearTimeout(timer)
    const { isAway, lastInputAt, wasAwayBetween } = presence.look()
    if (undecided.length > 0 && (isAway || wasAwayBetween)) {
      putOnCard(undecided.splice(0))
      notices.dismiss(END_NOTICE)
    }
    undecided = undecided.filter(({ at }) => at >= lastInputAt)
    if (awaitsReturn && !isAway) greet()
    const canReturn = awaitsReturn && core.host.desk() !== null
    if (undecided.length > 0 || canReturn) timer = setTimeout(look, LOOK_EVERY_MS).unref()
  }

  /** The window may be closed or covered. */
  function greet(): void {
    awaitsReturn = false
    const { events } = card.content
    if (events.length === 0) return
    const lines = [...new Set(events.map(({ title }) => `${title}.`))]
    if (requests.count > 0) lines.push(`Requests that wait: ${requests.count}.`)
    notices.announce({ tone: 'info', title: 'While you were away', lines })
  }

  function note(event: AwayEvent): void {
    look()
    undecided.push(event)
    look()
  }

  core.work.ended.on((end) => {
    const event = eventOf(describeEnd(end))
    if (end.result === 'interrupted') {
      putOnCard([event])
      // Later, so that one greeting covers all that this start finds, and the desktop is there to show it.
      clearTimeout(timer)
      timer = setTimeout(look, LOOK_EVERY_MS).unref()
      return
    }
    // Without a display, the terminal prints the notice.
    if (!presence.isAway || !core.host.desk()) {
      const tone = event.isBad ? 'warning' : 'info'
      notices.show({ id: END_NOTICE, tone, title: event.title, lines: [event.detail] })
    }
    note(event)
  })

  requests.ended.on(({ request, answer: { by, choice } }) => {
    const about = { page: 'audit', detail: describeRequest(request) } as const
    if (by === LAPSED) note(eventOf({ ...about, isBad: true, title: 'A request lapsed unanswered' }))
    if (by.startsWith(ON_PHONE))
      card.add([eventOf({ ...about, isBad: false, title: `You chose ${CHOICE_LABELS[choice]} on a phone` })])
  })

  let wasDisabled = killSwitch.state !== null
  killSwitch.changed.on(() => {
    const by = wasDisabled ? '' : (killSwitch.state?.by ?? '')
    wasDisabled = killSwitch.state !== null
    if (by.startsWith(ON_PHONE))
      card.add([
        eventOf({ page: 'audit', isBad: true, title: 'Drawbridge was disabled', detail: `By ${by}.` }),
      ])
  })

  view.slice('away', () => card.content, [card.changed])
  view.handle('away.dismiss', () => card.dismiss())
  core.onQuit(() => clearTimeout(timer))
  return { isAway: () => presence.isAway, onMissed: (listener) => void missed.on(listener) }
}

/** With its command, by which the user can check what a phone has signed. */
function describeRequest(request: Request): string {
  const code = request.blocks.find((block) => block.kind === 'code')
  return code ? `${sentenceOf(request)}: ${code.text}` : `${sentenceOf(request)}.`
}

function describeEnd({ kind, page, owner, label, result, how }: WorkEnd): Omit<AwayEvent, 'at'> {
  return {
    page,
    isBad: result !== 'finished',
    title: `A ${kind} ${RESULTS[result]}`,
    detail: `${label} (${owner}): ${how}`,
  }
}
