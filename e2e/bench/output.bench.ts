// What a flood of output costs: time against the bare command, main's memory, and another client's calls.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { callsDuring, clocked, growthDuring, interleave, quantile, timed } from './support/measure.ts'

const flood = (megabytes) =>
  `yes 'a line of a build log, about as long as they tend to be' | head -c ${megabytes}000000; echo LAST`

export default async function (stage) {
  const drawbridge = stage.machine()
  await drawbridge.start({ strictApprovals: false })
  await stage.pair(drawbridge, 'Other client')
  const { pid } = await stage.toTray(drawbridge)
  const ours = await stage.connect(drawbridge)
  const other = await stage.connect(drawbridge, 'Other client')
  const fields = async (...call) => (await ours.call(...call)).structuredContent

  async function bridged(megabytes) {
    assert.ok((await fields('shell_exec', { command: flood(megabytes) })).stdout.endsWith('LAST\n'))
  }
  async function bare() {
    const file = join(drawbridge.project, 'flood')
    const ms = await timed(() => promisify(execFile)('/bin/bash', ['-c', `{ ${flood(200)}; } >'${file}'`]))
    rmSync(file)
    return ms
  }
  async function onTerminal() {
    const { pty_id } = await fields('pty_start', { command: flood(20) })
    assert.ok((await fields('pty_read', { pty_id, wait_for: 'LAST', timeout_ms: 45_000 })).matched)
  }
  const addGrowth = async (what, work, atMost) =>
    stage.report.add({
      work: `Main's growth during ${what}`,
      ours: await growthDuring(pid, work),
      unit: 'MB',
      atMost,
    })
  const addCalls = async (what, work, atMost) =>
    stage.report.add({
      work: `Another client's calls during ${what}, p99`,
      ours: quantile(await callsDuring(work, () => other.call('bridge_status')), 0.99),
      atMost,
    })

  await bridged(1)
  await addGrowth('200 MB of output', () => bridged(200), 30)
  const times = await interleave({ bare, ours: clocked(() => bridged(200)) }, { rounds: 11, warmUp: 1 })
  stage.report.add({
    work: 'A command that prints 200 MB, end kept',
    ours: times.ours,
    against: ['writing to a file', times.bare],
    atMost: 1.2,
  })
  const fiveFloods = async () => {
    for (let round = 0; round < 5; round++) await bridged(200)
  }
  await addCalls('such floods', fiveFloods, 10)
  await addGrowth('1 GB of output', () => bridged(1000))
  await addCalls('20 MB on a terminal', onTerminal)
}
