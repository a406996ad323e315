// The processes below the app that a test has started, and what each is for. Linux only.
import { readFileSync } from 'node:fs'
import { processesUnder } from '../fixtures/secret-scan.ts'
import type { Drawbridge } from '../support/drawbridge.ts'
import { until } from './until.ts'

export type Member = Awaited<ReturnType<typeof processTree>>[number]

function statOf(pid: number) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ')
    return fields[0] === 'Z' ? null : { parent: Number(fields[1]), bornAt: fields[19] }
  } catch {
    return null
  }
}

/** An id can be used again, so a process is known by its id and its start together. */
export const memberOf = (pid: number, name: string) => ({ pid, name, ...statOf(pid) })
export const isAlive = ({ pid, bornAt }) => bornAt !== undefined && statOf(pid)?.bornAt === bornAt

export function signal(member: Member, name: NodeJS.Signals) {
  try {
    if (isAlive(member)) process.kill(member.pid, name)
  } catch (error) {
    if (error.code !== 'ESRCH') throw error
  }
}

function ignoreCollected(error: Error) {
  if (!error.message.includes('garbage collected')) throw error
}

export async function processTree({ app, pid: main }: Drawbridge) {
  // The debugger can lose its answer to a garbage collection while main is busy.
  const metrics = await until('the list of processes', () =>
    app.evaluate(({ app }) => app.getAppMetrics()).catch(ignoreCollected),
  )
  const members = processesUnder(main).map(({ pid, name, argv }) => ({ ...memberOf(pid, name), argv }))
  const byPid = new Map(members.map((member) => [member.pid, member]))
  const roleOf = ({ pid, name, argv, parent }) => {
    const metric = metrics.find((one) => one.pid === pid)
    if (metric?.name === 'Drawbridge bridge') return 'bridge child'
    if (metric?.type === 'Tab') return 'renderer'
    if (/^\S*node \S*server\.mjs/.test(argv)) return 'child server'
    if (!/keeper/.test(name + argv.split(' ')[0])) return 'other'
    if (parent === main) return 'outer keeper'
    return byPid.get(parent)?.name === 'bwrap' ? 'inner keeper' : 'warden'
  }
  return [
    { ...memberOf(main, 'main'), role: 'main' },
    ...members.map((member) => ({ ...member, role: roleOf(member) })),
  ].filter(({ bornAt }) => bornAt !== undefined)
}
