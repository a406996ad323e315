import { join } from 'node:path'
import { app, Menu, type MenuItemConstructorOptions, Tray } from 'electron'
import type { CommandName, InputOf } from '../../../preload/contract/contract.ts'
import { plainText } from '../../../preload/visible-text.ts'
import type { Needs } from '../../core/needs.ts'
import { describeScope } from '../../core/permissions/permissions.ts'
import { messageOf } from '../../model/failure.ts'
import { sentenceOf } from '../../model/request.ts'
import { gathered } from './gathered.ts'

type Parts = Needs<
  'paths' | 'notices' | 'settings' | 'killSwitch' | 'requests' | 'grants' | 'onQuit' | 'userCommands'
>

const IN_TRAY = 'the user, in the tray'
const MOST_LISTED = 8

export function startTray(core: Parts, showWindow: () => void): void {
  const { paths, killSwitch, settings, requests, grants, notices } = core
  const iconOf = (state: string): string =>
    join(paths.assets, 'tray', `${state}${process.platform === 'darwin' ? 'Template' : ''}.png`)
  const tray = new Tray(iconOf('on'))
  let countdown: NodeJS.Timeout | undefined

  const send =
    <Name extends CommandName>(name: Name, input: InputOf<Name>) =>
    (): void =>
      void core.userCommands
        .send(name, input, IN_TRAY)
        .catch((error: unknown) => {
          notices.show({ id: 'tray', tone: 'failure', title: 'That did not work', lines: [messageOf(error)] })
          showWindow()
        })
        .finally(redraw)

  const requestItems = (): MenuItemConstructorOptions[] =>
    // Allowing takes the window, where the whole command or diff is in sight.
    requests
      .list()
      .slice(0, MOST_LISTED)
      .map((request) => ({ label: label(sentenceOf(request)), click: showWindow }))

  const grantItems = (): MenuItemConstructorOptions[] =>
    grants
      .list()
      .slice(0, MOST_LISTED)
      .map(({ grant, client }) => ({
        label: `${label(`${client.name}: ${describeScope(grant.scope)}`)} (${timeLeft(grant.expiresAt)} left)`,
        submenu: [{ label: 'Revoke', click: send('grant.revoke', { id: grant.id }) }],
      }))

  function redraw(): void {
    if (tray.isDestroyed()) return
    const { strictApprovals } = settings.current
    const state = killSwitch.state ? 'disabled' : requests.count > 0 ? 'waiting' : 'on'
    const headline = {
      on: 'Drawbridge is on',
      disabled: 'Drawbridge is disabled',
      waiting: `${requests.count} waiting for you`,
    }[state]
    const groups: MenuItemConstructorOptions[][] = [
      [{ label: headline, enabled: false }, ...requestItems()],
      grantItems(),
      [
        {
          label: 'Strict approvals',
          type: 'checkbox',
          checked: strictApprovals,
          click: send('strict.set', { on: !strictApprovals }),
        },
        killSwitch.state
          ? { label: 'Enable', click: send('killSwitch.enable', undefined) }
          : { label: 'Disable everything', click: send('killSwitch.disable', undefined) },
      ],
      [
        { label: 'Open Drawbridge', click: showWindow },
        { label: 'Quit', click: () => app.quit() },
      ],
    ]
    const items = groups
      .filter((group) => group.length > 0)
      .flatMap((group) => [{ type: 'separator' } as const, ...group])
    tray.setImage(iconOf(state))
    tray.setToolTip(headline)
    if (process.platform === 'darwin') tray.setTitle(state === 'waiting' ? String(requests.count) : '')
    tray.setContextMenu(Menu.buildFromTemplate(items.slice(1)))
    clearTimeout(countdown)
    if (grants.list().length > 0) countdown = setTimeout(redraw, 60_000)
  }

  // A burst of changes is one redraw, and the kill switch does not wait for it.
  const queueRedraw = gathered(30, redraw)
  for (const change of [killSwitch.changed, settings.changed, requests.changed, grants.given, grants.ended])
    change.on(queueRedraw)
  if (process.platform !== 'darwin') tray.on('click', showWindow)
  core.onQuit(() => tray.destroy())
  redraw()
}

/** A single ampersand would mark a shortcut key and vanish. */
function label(text: string): string {
  return plainText(text, 70).replaceAll('&', '&&')
}

function timeLeft(until: number): string {
  const minutes = Math.max(1, Math.ceil((until - Date.now()) / 60_000))
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}
