// What the user can type in the terminal, beside answers.

import { resolve } from 'node:path'
import type { CommandName, InputOf } from '../../../preload/contract/contract.ts'
import { plainText } from '../../../preload/visible-text.ts'
import { expandHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { describeScope } from '../../core/permissions/permissions.ts'
import { Failure } from '../../model/failure.ts'

type Parts = Needs<'paths' | 'settings' | 'killSwitch' | 'grants' | 'clients' | 'userCommands'>

export const IN_TERMINAL = 'the user, in the terminal'
export const HELP =
  'Commands: allow FOLDER, strict on, strict off, disable, enable, status, revoke, unpair NAME, quit'

/** Carries out a line, and gives what to print. */
export async function runCommand(line: string, core: Parts, quit: () => void): Promise<string> {
  const { userCommands, clients, grants, paths } = core
  const send = <Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<unknown> =>
    userCommands.send(name, input, IN_TERMINAL)
  const [, word = '', rest = ''] = /^(\S*)\s*(.*)$/.exec(line) ?? []
  switch (word.toLowerCase()) {
    case 'allow':
      if (!rest) throw new Failure('invalid_input', 'Name the folder: allow ~/code/shop')
      await send('allowlist.add', {
        entries: [{ list: 'folders', value: resolve(expandHome(rest, paths.home)), access: 'write' }],
      })
      return statusText(core)
    case 'strict':
      if (rest !== 'on' && rest !== 'off')
        throw new Failure('invalid_input', 'Type "strict on" or "strict off".')
      await send('strict.set', { on: rest === 'on' })
      return `Strict approvals are ${rest}.`
    case 'disable':
      await send('killSwitch.disable', undefined)
      return ''
    case 'enable':
      await send('killSwitch.enable', undefined)
      return 'Drawbridge is on.'
    case 'revoke': {
      const ended = await Promise.all(
        grants.list().map(({ grant }) => send('grant.revoke', { id: grant.id })),
      )
      return `Grants ended: ${ended.length}.`
    }
    case 'unpair': {
      const named = clients.list().filter(({ name, id }) => name === rest || id === rest)
      if (named.length === 0)
        throw new Failure('not_found', `No client is named "${rest}". "status" lists them.`)
      for (const { id } of named) await send('client.unpair', { id })
      return `Unpaired ${rest}.`
    }
    case 'status':
      return statusText(core)
    case 'quit':
      quit()
      return ''
    default:
      return HELP
  }
}

export function statusText({
  settings,
  killSwitch,
  clients,
  grants,
}: Needs<'settings' | 'killSwitch' | 'clients' | 'grants'>): string {
  return [
    `Drawbridge is ${killSwitch.state ? 'disabled' : 'on'}. Strict approvals are ${settings.current.strictApprovals ? 'on' : 'off'}.`,
    ...(settings.folders.length === 0 ? ['No folder is allowed yet.'] : []),
    ...settings.folders.map(({ path, access }) => `Folder: ${path} (${access})`),
    ...clients.list().map(({ name, id, access }) => `Client: ${name} (${id}, ${access})`),
    ...grants.list().map(({ grant, client }) => `Grant to ${client.name}: ${describeScope(grant.scope)}`),
  ]
    .map((line) => plainText(line, 400))
    .join('\n')
}
