import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { plainText } from '../../../../preload/visible-text.ts'
import { defineTool, type RunContext, replyWithNote, type Tool } from '../../../core/gate/tool.ts'
import type { Needs } from '../../../core/needs.ts'
import { type AppAction, canBeTarget } from '../../../core/permissions/app.ts'
import type { Released } from '../../../core/processes/release.ts'
import { digest } from '../../../lib/digest.ts'
import { Failure } from '../../../model/failure.ts'
import type { AppWindow, Backend } from '../backend.ts'
import type { Control } from '../control.ts'
import { LaunchedApps } from './launched-apps.ts'
import type { InstalledApp, Launcher } from './launcher.ts'

const WINDOW_WITHIN_MS = 20_000
/** An app that already runs may only come to the front, and its second process then ends. */
const AFTER_EXIT_MS = 3000
const LOOK_EVERY_MS = 200

type LaunchPlan = AppAction & { app: InstalledApp }

export function launchTool(
  { killSwitch }: Needs<'killSwitch'>,
  launcher: Launcher,
  backend: Backend,
  control: Control,
): Tool {
  const launched = new LaunchedApps()
  killSwitch.openApps = () => launched.stillOpen()

  // The app starts all the same where its windows cannot be listed.
  const windows = (): Promise<AppWindow[]> => backend.windows().catch(() => [])

  async function windowsOpened(
    { executable, app }: LaunchPlan,
    started: Released,
    before: readonly AppWindow[],
    { signal, deadline }: RunContext,
  ): Promise<AppWindow[]> {
    const isOfApp = (window: AppWindow): boolean =>
      canBeTarget(window.role) &&
      (window.pid === started.pid ||
        window.executable === executable ||
        window.executable.endsWith(` ${executable}`))
    let giveUpAt = Math.min(deadline, Date.now() + WINDOW_WITHIN_MS)
    for (;;) {
      await sleep(LOOK_EVERY_MS, undefined, { signal })
      const all = (await windows()).filter(isOfApp)
      const opened = all.filter(({ id }) => !before.some((earlier) => earlier.id === id))
      if (opened.length > 0) return opened
      if (started.exit) throw new Failure('unavailable', `${app.name} ended at once (${started.exit}).`)
      const mayOnlyRaise = all.length > 0 && (started.exit === 0 || started.pid === undefined)
      if (mayOnlyRaise) giveUpAt = Math.min(giveUpAt, Date.now() + AFTER_EXIT_MS)
      if (Date.now() >= giveUpAt) return all
    }
  }

  return defineTool({
    name: 'gui_launch',
    description: 'Start an installed app by name, without arguments.',
    input: z.strictObject({ app: z.string().min(1).max(200) }),
    annotations: { openWorldHint: true },
    async plan({ app: name }): Promise<LaunchPlan> {
      const app = await launcher.find(name)
      const { executable, role, isPlain } = app
      return { kind: 'app', executable, role, call: digest(app), launches: isPlain ? 'itself' : 'more', app }
    },
    summary: ({ app }) => `start ${plainText(app.name, 60)}`,
    preview: ({ app: { source, executable, argv, cwd } }) => [
      {
        kind: 'list',
        label: 'Command, one argument in each line',
        items: argv.map((text) => ({ text })),
      },
      {
        kind: 'facts',
        rows: [
          ['Program', executable],
          ['Installed as', source],
          ['Starts in', cwd],
          ['Stays open', 'after the kill switch, and after you quit Drawbridge'],
        ],
      },
    ],
    async run(plan, context) {
      const before = await windows()
      await control.clearLaunch(plan, context)
      const started = await launcher.start(plan.app, context.signal)
      const name = plainText(plan.app.name, 60)
      // A released process leads a group, in which its children stay after it has ended.
      if (started.pid) launched.add(name, -started.pid)
      context.noteOutcome({ pid: started.pid })
      const opened = await windowsOpened(plan, started, before, context)
      for (const { pid } of opened) launched.add(name, pid)
      return replyWithNote(
        opened.map(({ id, executable }) => `${id} ${executable}`),
        [
          opened.length > 0
            ? 'The app has started.'
            : 'The app has started, and shows no window yet. Try gui_windows.',
        ],
        { windows: opened.map(({ id, executable }) => ({ window_id: id, app: executable })) },
      )
    },
  })
}
