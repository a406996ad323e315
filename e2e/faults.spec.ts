import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, closeSync, openSync, rmSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, test } from '@playwright/test'
import { LIFELINE } from './faults/actions.ts'
import type { Evidence } from './faults/checks.ts'
import { Dice } from './faults/dice.ts'
import { FAULTS } from './faults/faults.ts'
import { memberOf } from './faults/process-tree.ts'
import { breachesOf, playRound } from './faults/round.ts'
import { Stage } from './faults/stage.ts'
import { Traffic } from './faults/traffic.ts'
import { TRESPASSER } from './faults/user.ts'

const SEED = 1

test.skip(process.platform !== 'linux', 'It finds its victims through /proc.')

let stage: Stage
test.beforeEach(() => {
  stage = new Stage()
  return stage.open()
})
test.afterEach(() => stage.close())

test('each check of the fault run finds the breach that it is for', async () => {
  const { drawbridge, user } = stage
  const traffic = new Traffic(stage, SEED, 1)
  const evidence: Evidence = { stage, traffic, before: [], graceMs: 0 }
  const finds = async (check, ...breaches) =>
    expect(await breachesOf(evidence, [check])).toEqual(breaches.map((one) => expect.stringMatching(one)))
  const act = async (client, kind) => {
    await traffic.act(client, kind, new Dice(SEED))
    return join(traffic.folder, traffic.deeds.at(-1).tag)
  }
  const [command, written] = [await act('Legacy', 'command'), await act('Modern', 'write')]
  const refused = await act('Former', 'command')
  expect(await breachesOf({ ...evidence, graceMs: 20_000 })).toEqual([])

  appendFileSync(refused, 'ran\n')
  await finds('no action without a record', /of Former/)
  await finds('no false answer', /of Former/)

  appendFileSync(command, 'ran\n')
  await finds('none run twice', /of Legacy/)

  truncateSync(written, 2)
  drawbridge.write(join(traffic.folder, '.staged.tmp'), '')
  drawbridge.write(join(drawbridge.data, 'torn.json'), '{"version"')
  await finds('no half-written file', /of Modern/, /staged\.tmp/, /torn\.json/)
  rmSync(join(drawbridge.data, 'torn.json'))

  const pipe = openSync(join(drawbridge.project, LIFELINE), 'w')
  const orphan = spawn('sleep', ['120'], { stdio: ['ignore', pipe, 'ignore'] })
  closeSync(pipe)
  await once(orphan, 'spawn')
  evidence.before = [memberOf(orphan.pid, 'sleep')]
  await finds('no orphan', /sleep has left the app/, /a job that has ended/).finally(() => orphan.kill())

  const { id } = (await user.state()).clients.find(({ name }) => name === TRESPASSER)
  await user.send('allowlist.add', { entries: [{ list: 'folders', value: drawbridge.home, access: 'read' }] })
  await user.send('client.update', { id, access: 'full' })
  await user.send('strict.set', { on: false })
  expect((await breachesOf(evidence, ['no more access than before'])).join('\n')).toMatch(
    /Strict is off.*folders: read.*full access.*fs_read worked.*planted/s,
  )

  using log = new DatabaseSync(join(drawbridge.data, 'audit.db'), { timeout: 5000 })
  log.exec("UPDATE events SET summary = 'nothing' WHERE id = 3")
  await finds('a log that verifies', /3/)
})

const SAMPLE = /^(kill main|freeze and thaw the bridge child|fill|corrupt)/

async function play(isChosen) {
  test.setTimeout(600_000)
  const faults = FAULTS.filter(
    ({ name, isVariant, needsMount }) => isChosen(name) && !isVariant && (stage.disk || !needsMount),
  )
  if (!stage.disk)
    test.info().annotations.push({ type: 'left out', description: 'a full disk, which needs root' })
  for (const [index, fault] of new Dice(SEED).shuffle(faults).entries()) {
    await test.step(fault.name, async () => {
      expect((await playRound(stage, fault, SEED, index + 1)).breaches).toEqual([])
    })
  }
  expect(await stage.drawbridge.cli('audit', 'verify')).toMatchObject({ code: 0 })
}

test('calls stay recorded, single, whole and confined through a crash, a freeze and a full disk', () =>
  play((name) => SAMPLE.test(name)))

test('the same holds for every other fault', { tag: '@slow' }, () => play((name) => !SAMPLE.test(name)))
