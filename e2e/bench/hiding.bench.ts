// Main's processor time while a folder with many hidden files gains ten files a second.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'

const SECONDS = 8

/** In hundredths of a second. */
function processorTime(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11)
  return Number(user) + Number(system)
}

export default async function (stage) {
  async function shareOfCore(hidden) {
    const machine = stage.machine()
    for (let index = 0; index < hidden; index++) machine.write(`data/${index}.key`, 'secret')
    const folders = [{ path: machine.project, access: 'write', hide: ['*.key'] }]
    await machine.start({ strictApprovals: false, allowlist: { folders } })
    const { pid } = await stage.toTray(machine)
    const client = await stage.connect(machine)
    const { structuredContent } = await client.call('shell_exec', { command: 'cat data/0.key' })
    assert.match(structuredContent.stderr, /Permission denied/)
    await setTimeout(2000)

    const [before, start] = [processorTime(pid), performance.now()]
    for (let index = 0; index < 10 * SECONDS; index++) {
      machine.write(`data/${index}.txt`, '')
      await setTimeout(100)
    }
    return (1000 * (processorTime(pid) - before)) / (performance.now() - start)
  }
  const few = await shareOfCore(1000)
  stage.report.add({
    work: 'Main, while a folder with 10,000 hidden files gains 10 files a second',
    ours: await shareOfCore(10_000),
    unit: '% of a core',
    against: ['with 1,000 hidden files', few],
    atMost: 2,
  })
}
