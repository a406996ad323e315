// The kinds of call that can be tried, and the tool call that each one stands for.
import type { InputOf } from '../../preload/contract/contract.ts'

export type Call = InputOf<'allowlist.try'>

export interface Kind {
  label: string
  field: string
  example: string
  /** A second field, whose value `call` gets as `extra`. */
  extra?: 'Folder' | 'Arguments as JSON'
  call(text: string, extra: string): Call
}

const shell = (command: string, cwd: string): Call['arguments'] => (cwd ? { command, cwd } : { command })

export const KINDS = {
  command: {
    label: 'run a command',
    field: 'Command',
    example: 'npm test && git push',
    extra: 'Folder',
    call: (text, cwd) => ({ tool: 'shell_exec', arguments: shell(text, cwd) }),
  },
  unconfined: {
    label: 'run a command unconfined',
    field: 'Command',
    example: 'docker compose up',
    extra: 'Folder',
    call: (text, cwd) => ({ tool: 'shell_exec', arguments: { ...shell(text, cwd), unconfined: true } }),
  },
  read: {
    label: 'read a file',
    field: 'Path',
    example: '~/.ssh/config',
    call: (path) => ({ tool: 'fs_read', arguments: { path } }),
  },
  write: {
    label: 'write a file',
    field: 'Path',
    example: '~/code/project/README.md',
    call: (path) => ({ tool: 'fs_write', arguments: { path, content: '' } }),
  },
  site: {
    label: 'open a site',
    field: 'Address',
    example: 'https://example.com',
    call: (url) => ({ tool: 'browser_open', arguments: { url } }),
  },
  tool: {
    label: 'call any tool',
    field: 'Tool',
    example: 'github__list_issues',
    extra: 'Arguments as JSON',
    call: (tool, json) => ({ tool, arguments: JSON.parse(json || '{}') }),
  },
} satisfies Record<string, Kind>
export type KindName = keyof typeof KINDS
