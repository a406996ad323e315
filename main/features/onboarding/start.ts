import { join } from 'node:path'
import type { AppId } from '../../../preload/contract/onboarding.ts'
import { type App, knownApps } from '../../core/client-configs/apps.ts'
import type { Needs } from '../../core/needs.ts'
import { Configs } from './configs.ts'
import { Progress } from './progress.ts'
import { Tester } from './test-request.ts'

type Parts = Needs<
  'paths' | 'host' | 'view' | 'seals' | 'audit' | 'settings' | 'requests' | 'clients' | 'processes' | 'onQuit'
>

export function startOnboarding(core: Parts): void {
  const { paths, view, audit, settings, clients, processes } = core
  const progress = new Progress(core.seals)
  const configs = new Configs({ audit, progress, backups: join(paths.data, 'config-backups') })
  const tester = new Tester(core)

  /** Someone who has set things up without the guide is not shown it. */
  function isGuideOpen(): boolean {
    const { guide } = progress.current
    if (guide !== 'auto') return guide === 'open'
    return settings.folders.length === 0 || clients.list().length === 0
  }

  /** Once the guide is in use, the first pairing must not take it away. */
  function holdGuide(): void {
    if (progress.current.guide === 'auto' && isGuideOpen()) progress.update({ guide: 'open' })
  }

  async function apps(): Promise<App[]> {
    const { PATH } = await processes.environment()
    return knownApps({ ...paths, env: { ...process.env, PATH } })
  }
  const appWith = async (id: AppId): Promise<App> => (await apps()).find((app) => app.id === id) as App

  view.slice('guide', () => ({ isOpen: isGuideOpen(), hasTested: progress.current.hasTested }), [
    progress.changed,
    settings.changed,
    clients.changed,
  ])
  view.handle('guide.show', ({ on }) => progress.update({ guide: on ? 'open' : 'closed' }))

  view.handle('apps.find', async () => Promise.all((await apps()).map((app) => configs.describe(app))))
  view.handle('apps.preview', async ({ id, action }) => configs.preview(await appWith(id), action))
  view.handle('apps.change', async ({ id, action, hash }, by) => {
    holdGuide()
    return configs.change(await appWith(id), action, hash, by)
  })

  view.slice('testRequest', () => tester.state, [tester.changed])
  view.handle('testRequest.send', () => {
    holdGuide()
    tester.send()
  })
  view.handle('testRequest.cancel', () => tester.cancel())
  tester.changed.on(() => tester.state.stage === 'done' && progress.update({ hasTested: true }))
  core.onQuit(() => tester.cancel())
}
