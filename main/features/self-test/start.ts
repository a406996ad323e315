// Runs the self-test in the background after an install or update, and acts on its result.
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { CONFINEMENT_CHECK } from '../../core/confinement/sandboxes.ts'
import type { Needs } from '../../core/needs.ts'
import { checkConfinement } from '../../core/sandboxes/check.ts'
import { Signal } from '../../lib/signal.ts'
import { messageOf } from '../../model/failure.ts'
import { reportOf, summaryOf } from './report.ts'
import { hasFailed, identifyInstallation, RESULT_FILE, type SelfTestResults } from './results.ts'
import { runSelfTest } from './run.ts'

type Parts = Needs<
  'paths' | 'host' | 'view' | 'health' | 'notices' | 'watches' | 'audit' | 'killSwitch' | 'onQuit'
>

/** The window, the first-run guide and the clients that reconnect come first. */
const AFTER_START_MS = 20_000
const NOTICE = 'self-test'

export function startSelfTest(core: Parts, results: SelfTestResults): void {
  const { paths, host, view, notices, killSwitch, onQuit } = core
  const runningChanged = new Signal()
  const quitting = new AbortController()
  let running: { interruption: AbortController; done: Promise<void> } | null = null

  function run(): void {
    if (running || killSwitch.state || quitting.signal.aborted) return
    const interruption = new AbortController()
    const done = runAndRecord(AbortSignal.any([interruption.signal, quitting.signal]))
      .catch(tellOf)
      .finally(() => {
        running = null
        runningChanged.emit()
      })
    running = { interruption, done }
    runningChanged.emit()
  }

  async function runAndRecord(signal: AbortSignal): Promise<void> {
    const installation = await identifyInstallation(paths)
    const steps = await runSelfTest(paths, { signal, forkUtility: host.forkUtility })
    if (steps) results.record(steps, installation, host.version)
  }

  /** A failure is tried again at each start, since its cause may have passed. */
  async function isDue(): Promise<boolean> {
    await running?.done
    const { last } = results
    return !last || last.steps.some(hasFailed) || last.installation !== (await identifyInstallation(paths))
  }

  /** It is asked before the wait too, so that an app with nothing to do sets no timer. */
  async function waitAndRun(): Promise<void> {
    if (!(await isDue())) return
    await setTimeout(AFTER_START_MS, null, { signal: quitting.signal })
    if (await isDue()) run()
  }

  function runSoonIfDue(): void {
    waitAndRun().catch(tellOf)
  }

  function tellOf(error: unknown): void {
    if (quitting.signal.aborted) return
    const title = 'The self-test could not be completed'
    notices.show({ id: NOTICE, tone: 'warning', title, lines: [messageOf(error)] })
  }

  followResults(core, results)
  view.slice('selfTest', () => {
    const { last } = results
    return {
      isRunning: running !== null,
      last: last && {
        at: last.at,
        hasPassed: !last.steps.some(hasFailed),
        summary: summaryOf(last),
        report: reportOf(last),
      },
    }
  }, [results.changed, runningChanged])
  view.handle('selfTest.run', () => run())
  killSwitch.changed.on(() => {
    if (killSwitch.state) running?.interruption.abort()
    else runSoonIfDue()
  })
  runSoonIfDue()
  onQuit(() => {
    quitting.abort()
    return running?.done
  })
}

/** Acts on each new result, whether the app or `drawbridge doctor --self-test` found it. */
function followResults(
  {
    paths,
    health,
    notices,
    audit,
    watches,
    onQuit,
  }: Needs<'paths' | 'health' | 'notices' | 'audit' | 'watches' | 'onQuit'>,
  results: SelfTestResults,
): void {
  onQuit(watches.follow([join(paths.data, RESULT_FILE)], () => results.reload()))

  let wasRefused = results.refusal() !== null
  results.changed.on(() => {
    const refusal = results.refusal()
    const failed = results.last?.steps.filter(hasFailed) ?? []
    // A broken guard has the banner of the confinement check, which cannot be dismissed.
    if (refusal || failed.length === 0) notices.dismiss(NOTICE)
    else
      notices.show({
        id: NOTICE,
        tone: 'warning',
        title: 'The self-test failed',
        lines: [`The first step that failed was "${failed[0]?.title}". The report is under Settings.`],
      })

    if (wasRefused === (refusal !== null)) return
    wasRefused = refusal !== null
    const summary = refusal
      ? 'Stopped all confined processes, because the self-test found a broken guard'
      : "Confinement is available again, because the self-test's guards held"
    audit.note({ kind: 'system', summary, outcome: refusal ? 'error' : 'ok' })
    if (refusal) health.report({ ...CONFINEMENT_CHECK, ...refusal.finding })
    else void checkConfinement(paths).then((check) => health.report(check))
  })
  // A sandbox or a check that was under way when the result came would report that confinement works.
  health.changed.on(({ id, state }) => {
    const refusal = id === CONFINEMENT_CHECK.id && state !== 'failed' && results.refusal()
    if (refusal) health.report({ ...CONFINEMENT_CHECK, ...refusal.finding })
  })
}
