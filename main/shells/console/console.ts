// With no display, the terminal that started the app stands in for the window.

import { createInterface } from 'node:readline'
import { plainText } from '../../../preload/visible-text.ts'
import { checkText } from '../../core/health/check-text.ts'
import type { Needs } from '../../core/needs.ts'
import { expected } from '../../lib/diagnostics.ts'
import { messageOf } from '../../model/failure.ts'
import type { Check, Notice } from '../../model/health.ts'
import type { ChoiceId, Request } from '../../model/request.ts'
import { HELP, IN_TERMINAL, runCommand, statusText } from './commands.ts'
import { requestText } from './request-text.ts'

type Parts = Needs<
  | 'paths'
  | 'health'
  | 'notices'
  | 'settings'
  | 'killSwitch'
  | 'requests'
  | 'grants'
  | 'clients'
  | 'userCommands'
>

/** An answer typed for one request must not land on the next. */
const ARM_MS = 500

export function startConsole(
  core: Parts,
  { hasTerminal, quit }: { hasTerminal: boolean; quit: () => void },
): void {
  const { paths, health, notices, killSwitch } = core
  process.stdout.on('error', expected('The reader of the output has gone'))
  const config = { mcpServers: { drawbridge: { command: paths.cli, args: ['connect'] } } }
  print(`There is no display, so Drawbridge runs without a window.\n${statusText(core)}`)
  print(`\nTo connect a client, put this in its MCP config:\n\n  ${JSON.stringify(config)}\n`)

  const printCheck = (check: Check): void =>
    print(check.state === 'warning' || check.state === 'failed' ? checkText(check) : '')
  const printNotice = ({ title, lines }: Notice): void =>
    print([title, ...lines].map((line) => plainText(line, 400)).join('\n  '))
  health.list().forEach(printCheck)
  health.changed.on(printCheck)
  notices.list().forEach(printNotice)
  notices.shown.on(printNotice)
  killSwitch.changed.on(() => {
    const report = killSwitch.state?.report
    if (!report) return
    const survivors =
      report.survivors.map(({ name, pid }) => `${plainText(name)} (${pid})`).join(', ') ||
      (report.unverified ? 'unknown' : 'none')
    print(`Drawbridge is disabled. Processes stopped: ${report.stopped}. Survivors: ${survivors}.`)
    if (report.unverified) print(`  The stop is not verified. ${plainText(report.unverified, 400)}`)
    for (const name of report.leftOpen ?? []) print(`  Left open, since it may hold unsaved work: ${name}`)
    for (const label of report.unconfined)
      print(`  Ran unconfined, so its effects may continue: ${plainText(label)}`)
  })

  if (hasTerminal) readCommands(core, quit)
  else print('There is no terminal either, so whatever would ask you is denied.')
}

function readCommands(core: Parts, quit: () => void): void {
  const { requests } = core
  let shown: { request: Request; at: number } | null = null
  const showNext = (): void => {
    const waiting = requests.list()
    const same = waiting.find(({ id }) => id === shown?.request.id)
    // A request is shown again when it gains an answer or a warning, as it does once its call has stopped waiting.
    if (same && shown && !hasGained(same, shown.request)) return
    const request = same ?? waiting[0]
    if (shown && !request) print('Nothing is waiting.')
    shown = request ? { request, at: performance.now() } : null
    if (request) print(requestText(request, waiting.length))
  }

  const hear = async (line: string): Promise<string> => {
    const choice = shown && choiceOf(line, shown.request)
    if (!shown || !choice) return line === '' ? '' : runCommand(line, core, quit)
    if (choice !== 'deny' && performance.now() - shown.at < ARM_MS)
      return 'That request has only just appeared. Read it, then answer again.'
    const { id, hash } = shown.request
    await core.userCommands.send('request.answer', { id, hash, choice }, IN_TERMINAL)
    return ''
  }

  print(HELP)
  requests.changed.on(showNext)
  showNext()
  createInterface({ input: process.stdin })
    .on('line', (line) => void hear(line.trim()).catch(messageOf).then(print))
    .on('error', () => requests.leaveUnattended())
    .on('close', () => {
      requests.leaveUnattended()
      print('The terminal has closed, so whatever would ask you is denied.')
    })
}

function hasGained(now: Request, before: Request): boolean {
  return now.choices.length > before.choices.length || now.blocks.length > before.blocks.length
}

function choiceOf(line: string, { choices }: Request): ChoiceId | undefined {
  const word = line.toLowerCase()
  if (['n', 'no', 'deny'].includes(word)) return 'deny'
  const position = word === 'y' || word === 'yes' ? 1 : Number(word)
  return (
    choices[position - 1] ?? choices.find(({ id, label }) => word === id || word === label.toLowerCase())
  )?.id
}

function print(text: string): void {
  if (text !== '') process.stdout.write(`${text}\n`)
}
