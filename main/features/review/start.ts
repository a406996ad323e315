import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { TimelineState } from '../../../preload/contract/timeline.ts'
import { cleanText } from '../../core/audit/redact.ts'
import { statusOfAction } from '../../core/audit/search/status.ts'
import { fixedPaths } from '../../core/confinement/places.ts'
import { ownerNameOf } from '../../core/connections/owner-name.ts'
import type { Planned } from '../../core/gate/planned.ts'
import { abbreviateHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { logged } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import { messageOf } from '../../model/failure.ts'
import { spellTarget } from '../../model/host-pattern.ts'
import { WAIT_MS } from './followed-project.ts'
import { isUpload, lastingIn } from './lasting.ts'
import { STORE_NAME } from './limits.ts'
import { Projects } from './projects.ts'
import { loadListingAddon } from './scan/listing.ts'
import type { NewAct } from './store/records.ts'
import { Thread } from './thread.ts'
import { serveChangesPage } from './window.ts'

type Parts = Needs<
  | 'paths'
  | 'clock'
  | 'view'
  | 'notices'
  | 'audit'
  | 'keychain'
  | 'settings'
  | 'taskFolders'
  | 'grants'
  | 'clients'
  | 'writers'
  | 'gate'
  | 'network'
  | 'onQuit'
>

/** The page asks for its review again at each revision, and that must not hold up a client's quick edits. */
const ANNOUNCE_AFTER_MS = 250
const PRUNE_AFTER_MS = 60_000
const LONGEST_SUMMARY = 300

export async function startTimeline(core: Parts): Promise<void> {
  const { paths, settings, view, clock, notices, audit } = core
  const thread = new Thread(paths)
  const changed = new Signal()
  const { own, credentials } = fixedPaths(paths)
  let state: Omit<TimelineState['timeline'], 'taking'> = { revision: 0, projects: [], lastingCount: 0 }
  let announcing: NodeJS.Timeout | undefined
  let pruning: NodeJS.Timeout | undefined

  async function announce(): Promise<void> {
    clearTimeout(announcing)
    announcing = undefined
    state = { ...(await thread.call('overview')), revision: state.revision + 1 }
    changed.emit()
    pruning ??= setTimeout(() => {
      pruning = undefined
      const inUse = projects.all.map(({ folder }) => folder)
      thread.call('prune', inUse, clock.earliest()).catch(logged('Pruning the timeline'))
    }, PRUNE_AFTER_MS).unref()
  }

  function announceSoon(): void {
    announcing ??= setTimeout(
      () => announce().catch(logged('Reading the timeline')),
      ANNOUNCE_AFTER_MS,
    ).unref()
  }

  function tell(folder: string, tone: 'warning' | 'failure', title: string, lines: string[]): void {
    const summary = title.replace('FOLDER', () => abbreviateHome(folder, paths.home))
    notices.show({ id: `checkpoint ${folder}`, tone, title: summary, lines })
    audit.note({ kind: 'system', summary, outcome: 'error', detail: { folder, error: lines[0] } })
    changed.emit()
  }

  const projects: Projects = new Projects({
    ...core,
    thread,
    addon: loadListingAddon(paths.native),
    circumstances: () => ({
      privacy: {
        platform: paths.platform,
        paths: [...own, ...credentials],
        folders: settings.guardedFolders,
      },
      now: clock.latest(),
    }),
    onCaughtUp(folder, { steps, finished }) {
      if (steps.length > 0 || finished) announceSoon()
      changed.emit()
      if (finished)
        tell(folder, 'warning', 'An undo in FOLDER was cut short, and has now been finished', [
          `It was: ${finished}.`,
          'Files that changed meanwhile were left alone. You can take it back under Changes.',
        ])
    },
    onLate: (folder) =>
      tell(folder, 'warning', 'The checkpoint of FOLDER is late', [
        `After ${WAIT_MS / 1000} s, the client went ahead without it.`,
        'What it changes before the checkpoint is complete may not show under Changes, and cannot be undone.',
      ]),
    onFailure: (folder, error) =>
      tell(folder, 'failure', 'There is no checkpoint of FOLDER', [
        messageOf(error),
        'Clients go ahead without one, so what their commands change there may be lost for good.',
      ]),
  })

  core.writers.listen((writer) => projects.begin(writer))
  // The first copy of a large folder takes a while, so it starts before the first call.
  core.grants.given.on(({ scope }) => {
    if (scope.kind !== 'folder') return
    for (const project of projects.around({ kind: 'job', paths: [scope.path] })) project.prepare()
    changed.emit()
  })

  function listAct({ kind, who, summary, lines }: Omit<NewAct, 'at'>): NewAct {
    const clean = (text: string): string => cleanText(text, LONGEST_SUMMARY, core.keychain.secrets)
    const act = { kind, lines: lines.map(clean), who, summary: clean(summary), at: clock.latest() }
    thread.call('addAct', act).then(announceSoon, logged('Listing a lasting act'))
    return act
  }
  const listed = new WeakMap<Planned, NewAct>()
  core.gate.acting.on((planned) => {
    const { client, tool, plan, summary, mayWrite } = planned
    const lasting = lastingIn(tool, plan, mayWrite)
    if (lasting) listed.set(planned, listAct({ ...lasting, who: client.name, summary }))
  })
  core.gate.acted.on(({ planned, ending: { kind, outcome = null, detail = {} } }) => {
    const act = listed.get(planned)
    // The use of a credential is over for the gate before the server has answered.
    if (!act || planned.plan.kind === 'credential') return
    const status = statusOfAction(kind, outcome, detail)
    listed.set(planned, { ...act, status })
    thread.call('endAct', act, status).then(announceSoon, logged('Listing how a lasting act ended'))
  })
  core.network.ended.on((connection) => {
    if (!isUpload(connection)) return
    const [who, summary] = [ownerNameOf(connection, core.clients), `send data to ${spellTarget(connection)}`]
    listAct({ kind: 'upload', who, summary, lines: connection.command ? [connection.command] : [] })
  })

  const taking = (): string[] =>
    projects.all.filter((each) => each.isBusy && !each.isReady).map(({ folder }) => folder)
  view.slice('timeline', () => ({ ...state, taking: taking() }), [changed])
  serveChangesPage({ ...core, thread, projects, announce })
  core.onQuit(async () => {
    for (const timer of [announcing, pruning]) clearTimeout(timer)
    await projects.close()
    thread.close()
  })

  if (!existsSync(join(paths.data, STORE_NAME))) return
  try {
    for (const folder of await thread.call('interrupted')) projects.of(folder, true).prepare()
    announceSoon()
  } catch (error) {
    // The first client that wants to write brings the banner.
    logged('Opening the timeline')(error)
  }
}
