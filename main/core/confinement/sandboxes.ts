// Builds sandboxes with this system's back end. Where that fails, confined commands fail: there is no
// other way for them to run.

import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import pLimit from 'p-limit'
import type { Clock } from '../../lib/clock/steady-clock.ts'
import { expected, logged } from '../../lib/diagnostics.ts'
import type { Watches } from '../../lib/watch.ts'
import type { Confinement } from '../../model/confinement.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Platform } from '../../model/platform.ts'
import type { Recorder } from '../audit/entry.ts'
import type { Health } from '../health/health.ts'
import type { Notices } from '../health/notices.ts'
import type { Paths } from '../host/paths.ts'
import { expandHome } from '../host/paths.ts'
import type { Keepers } from '../processes/keepers.ts'
import { APP_OWNER, type Child, type Processes } from '../processes/processes.ts'
import type { BuildSandbox, RunningSandbox, Sandbox } from '../processes/sandbox.ts'
import type { LiveSettings } from '../settings/live-settings.ts'
import { type Backend, NoSandbox, type SandboxHealth } from './backend.ts'
import { bubblewrap } from './bubblewrap.ts'
import { CREDENTIAL_STORE_WARNING, createChangeReporter, EXECUTES_LATER_WARNING } from './change-warnings.ts'
import { clearHiddenLists, GitGuard } from './git-guard/git-guard.ts'
import { createHistoryWarning } from './git-guard/history-warning.ts'
import { CopiesFolders } from './held/copies-folders.ts'
import { GlobalConfig } from './held/global-config.ts'
import type { HeldChanges } from './held/held-changes.ts'
import { Holding } from './held/holding.ts'
import { fixedPaths } from './places.ts'
import { type Measure, measuresFor, Protection } from './protection.ts'
import { seatbelt } from './seatbelt.ts'
import { openStore, pruneStores, removeStore } from './stores.ts'
import type { Survey, SurveyLimits } from './survey.ts'
import { Surveys } from './surveys.ts'
import { createEquipment, type EquipmentCore } from './toolchains/equipment.ts'
import { UserConfig } from './user-config.ts'
import { findVisiblePaths, usableFolders } from './visible-paths.ts'

export const CONFINEMENT_CHECK = { id: 'confinement', title: 'Confinement' }

const LAST_LOOK_MS = 100

export interface SandboxesCore extends EquipmentCore {
  paths: Paths
  health: Health
  notices: Notices
  watches: Watches
  clock: Clock
  audit: Pick<Recorder, 'note'>
  settings: Pick<LiveSettings, 'guardedFolders' | 'folderEntries' | 'changed'>
}

export function systemBackend(platform: Platform): Backend {
  return platform === 'darwin' ? seatbelt() : bubblewrap()
}

export function createSandboxes(
  core: SandboxesCore,
  processes: Processes,
  backend: Backend,
  limits: SurveyLimits,
  heldChanges: HeldChanges,
): BuildSandbox {
  const { paths, health, settings } = core
  const config = new UserConfig(paths, backend.configAt)
  // Seatbelt's rules name paths, so they hold for files that appear later. And past about 4,096 watchers on
  // macOS, all of a process's fail, the latch's too.
  const watches = paths.platform === 'darwin' ? null : core.watches
  const surveys = new Surveys({ home: paths.home, platform: paths.platform, health, watches, limits })
  settings.changed.on(() => surveys.forgetFailures())
  const reportCode = createChangeReporter(core, EXECUTES_LATER_WARNING)
  const reportStores = createChangeReporter(core, CREDENTIAL_STORE_WARNING)
  const copiesFolders = new CopiesFolders(backend.copiesAt)
  const equip = createEquipment(core, processes)
  const warnOfHistory = createHistoryWarning(paths.home, core.notices)
  clearHiddenLists(paths)
  void pruneStores(paths, core.clock)

  function refusal(finding: SandboxHealth): Failure {
    health.report({ ...CONFINEMENT_CHECK, ...finding })
    return new Failure(
      'unavailable',
      `The command did not run, because there is no sandbox. ${finding.detail} ${finding.mend}`,
    )
  }

  function reportStop(owner: string, cause: string): void {
    const title = 'Confined commands were stopped, because their folder can no longer be guarded'
    core.audit.note({ kind: 'system', summary: `${title}. ${cause}`, detail: { owner } })
    core.notices.show({ id: 'unguarded-folder', tone: 'warning', title, lines: [cause] })
  }

  async function build(owner: string, confinement: Confinement, held: Survey[]): Promise<Sandbox> {
    const env = await processes.environment()
    const store = openStore(paths, owner)
    const fixed = fixedPaths(paths)
    const absent = confinement.folders.filter(({ path }) => !existsSync(path))
    const folders = usableFolders(confinement.folders, paths, fixed)
    held.push(...folders.map((folder) => surveys.hold(folder, 'project', fixed)))
    await Promise.all(held.map((survey) => survey.catchUp(survey.root)))
    const repositories = held.flatMap((survey) => survey.repositories)

    config.refresh()
    const found = findVisiblePaths({
      paths,
      fixed,
      folders,
      allowlist: settings.guardedFolders,
      repositories,
      env,
      needs: config.needs,
    })
    const { bare } = confinement
    const visible = bare ? { ...found, toolchains: [], packageCaches: [], absentTools: [] } : found
    held.push(...visible.gitFolders.map((folder) => surveys.hold(folder, 'git', fixed)))
    await Promise.all(held.map((survey) => survey.catchUp(survey.root)))
    // A mount over a link lands on all that it leads to. The part that executes has a guard of its own.
    const guards = held.flatMap((survey) => survey.guards)
    const measures = measuresFor(guards.filter(({ kind, isLink }) => kind === 'hidden' || !isLink))
    const { proxyPort, privateTmp = false } = confinement
    const network = confinement.network === true ? 'open' : confinement.network
    const copies = folders.some(({ access }) => access === 'write') ? copiesFolders.make(store) : null
    const changeable = confinement.changeable?.files ?? []
    const gitGuard = new GitGuard(paths, env, changeable, config.ignorePatterns)
    const noteHidden = (due: readonly Measure[]): void => {
      const roots = held.flatMap((survey) => survey.repositories)
      gitGuard.addIgnored(roots, due)
      const added = gitGuard.addHidden(due)
      if (added.length > 0)
        warnOfHistory(roots, added).catch(logged('Looking for hidden files that git tracks'))
    }
    noteHidden(measures)
    const globalConfig = backend.copiesAt && !bare ? new GlobalConfig(store, config) : null
    const mounts = [confinement.mounts ?? [], copies ?? [], globalConfig?.mount ?? [], gitGuard.mounts].flat()
    const spellings = [...settings.folderEntries].flatMap(([typed, found]) =>
      'real' in found ? { typed: resolve(expandHome(typed, paths.home)), real: found.real } : [],
    )
    const spec = {
      paths,
      fixed,
      visible,
      spellings,
      mounts,
      network,
      proxyPort,
      privateTmp,
      bare,
      store,
      config,
      globalGitConfig: globalConfig?.pathInside,
      env,
      measures,
    }
    const prepared = await backend.prepareSandbox({ ...spec, changeable }, processes)

    const running = Promise.withResolvers<RunningSandbox>()
    // A mount that is made while another is being laid over its folder could end up beneath that one.
    const inTurn = pLimit(1)
    const apply = (due: Measure[]): Promise<void> =>
      inTurn(async () => {
        const sandbox = await running.promise
        noteHidden(due)
        await prepared.apply(sandbox, due).catch(async (error) => {
          await sandbox.end()
          throw error
        })
      })
    const protection: Protection = new Protection({
      surveys: held,
      folders: [...visible.folders, ...visible.gitFolders],
      report: (files) => reportCode(owner, files),
      reportStores: (files) => reportStores(owner, files),
      end(cause, wasBusy) {
        if (wasBusy) reportStop(owner, cause)
        running.promise.then((sandbox) => sandbox.end()).catch(logged('Ending a sandbox'))
      },
      newSockets: () => prepared.newSockets?.() ?? [],
      isCovered: (guard) => holding.covers(guard),
      changeable,
      apply,
    })
    const holding = new Holding({
      ...{ owner, home: paths.home, audit: core.audit, held: heldChanges, surveys: held, protection, apply },
      folder: copies,
      report: (files) => reportCode(owner, files),
    })
    const subscriptions = held.map((survey) =>
      survey.changed.on((change) => {
        if (change.hasOtherGuards) holding.follow()
        protection.follow(change).catch(expected('The next command is refused with the cause'))
      }),
    )
    let finding: SandboxHealth
    const sandbox: Sandbox = {
      ...prepared,
      env: {
        ...prepared.env,
        ...copies?.env,
        ...gitGuard.env,
        ...gitGuard.ignoreVariables(folders.some(({ hide }) => hide.length > 0)),
      },
      started(restrictions) {
        finding = backend.judge(restrictions)
        if (finding.state === 'failed') throw refusal(finding)
      },
      failed(complaint) {
        const diagnosis = backend.diagnose(complaint)
        return diagnosis
          ? refusal(diagnosis)
          : new Failure('unavailable', `The sandbox cannot be built: ${complaint}`)
      },
      async attach(sandbox) {
        await prepared.finish(sandbox)
        globalConfig?.refresh()
        running.resolve(sandbox)
        await protection.prepare('')
        await holding.prepare('')
        health.report({ ...CONFINEMENT_CHECK, ...finding })
      },
      async prepare(cwd) {
        config.refreshIfChanged()
        globalConfig?.refresh()
        await protection.prepare(cwd)
        if (!protection.isOutdated) await holding.prepare(cwd)
      },
      async holdChanges(order, start) {
        const run = (): Promise<Child> => holding.run(order, start)
        const child = await (globalConfig?.run(run) ?? run())
        // No other command will use a sandbox that was built for one request.
        if (confinement.changeable || confinement.endsWithCommand)
          child.ended.then(async () => (await running.promise).end()).catch(logged('Ending a sandbox'))
        return child
      },
      nameTerminal: async (descriptor) => prepared.nameTerminal?.(await running.promise, descriptor),
      isOutdated: () => protection.isOutdated || absent.some(({ path }) => existsSync(path)),
      setBusy: (isBusy) => protection.setBusy(isBusy),
      async close() {
        protection.close()
        holding.stop()
        gitGuard.close()
        // A last look, or what was written just before the kill switch would go unreported.
        await new Promise((resolve) => setTimeout(resolve, LAST_LOOK_MS).unref())
        await Promise.allSettled(held.map((survey) => survey.catchUp('')))
        await holding.close()
        if (copies) void removeStore(copies.source)
        for (const unsubscribe of subscriptions) unsubscribe()
        for (const survey of held) surveys.release(survey)
      },
    }
    return equip(sandbox, { owner, confinement, spec, prepared })
  }

  return (owner, confinement) => {
    const held: Survey[] = []
    return build(owner, confinement, held).catch((error) => {
      for (const survey of held) surveys.release(survey)
      throw error instanceof NoSandbox ? refusal(error.finding) : error
    })
  }
}

/** Runs one command in an empty sandbox, so that the health check is in before a client needs one. */
export async function trySandbox(processes: Keepers, { health }: { health: Health }): Promise<void> {
  const confinement: Confinement = { folders: [], network: 'off' }
  try {
    const stdio = ['ignore', 'ignore', 'ignore'] as const
    const child = await processes.spawn({
      owner: APP_OWNER,
      confinement,
      argv: ['/bin/sh', '-c', ':'],
      cwd: '/',
      stdio,
      label: 'trial',
    })
    await child.exited
  } catch (error) {
    const isInterrupted = error instanceof Failure && error.code === 'disabled'
    if (!isInterrupted && !health.list().some(({ id }) => id === CONFINEMENT_CHECK.id))
      health.report({
        ...CONFINEMENT_CHECK,
        state: 'failed',
        detail: messageOf(error),
        mend: 'Run `drawbridge doctor`.',
      })
  }
  processes.endSandboxes((each) => each === confinement)
}
