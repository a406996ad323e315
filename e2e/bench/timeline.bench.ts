// Steps in a project of 200,000 files, interleaved with the same steps in one of 20,000.
import assert from 'node:assert/strict'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from '@playwright/test'
import { clocked, interleave, timed } from './support/measure.ts'

const SIZES = { small: 20_000, large: 200_000 }
const PER_FOLDER = 20
const ROUNDS = 60

function nameOf(index) {
  const leaf = Math.floor(index / PER_FOLDER)
  return `package${leaf % 50}/module${leaf}/file${index}.ts`
}

async function projectOf(stage, size) {
  const drawbridge = stage.machine()
  for (let index = 0; index < size; index++) {
    const path = join(drawbridge.project, nameOf(index))
    if (index % PER_FOLDER === 0) mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, `export const value = ${index % 5000}\n`.repeat(20))
  }
  await drawbridge.start({ strictApprovals: false })
  const client = await stage.connect(drawbridge)
  const [{ id: clientId }] = (await drawbridge.state()).clients
  const first = await timed(async () => {
    await drawbridge.send('grant.giveFolder', { clientId, path: drawbridge.project, hours: 1 })
    const taking = async () => (await drawbridge.state()).timeline.taking
    await expect.poll(taking, { intervals: [100], timeout: 180_000 }).toEqual([])
  })
  stage.report.add({
    work: `First checkpoint of ${size.toLocaleString('en')} files`,
    ours: first / 1000,
    unit: 's',
  })

  const exec = async (command) =>
    assert.equal((await client.call('shell_exec', { command })).structuredContent.exit_code, 0)
  const tenOf = (round) =>
    Array.from({ length: 10 }, (_, each) => nameOf(((round * 10 + each) * 7919) % size))
  return {
    ten: clocked((round) => exec(`for name in ${tenOf(round).join(' ')}; do echo ${round} >>$name; done`)),
    none: clocked(() => exec('true')),
    review: () => drawbridge.send('timeline.review', { folder: drawbridge.project }),
  }
}

export default async function (stage) {
  const [small, large] = [await projectOf(stage, SIZES.small), await projectOf(stage, SIZES.large)]
  for (const [side, work] of [
    ['ten', 'A command that changes ten of 200,000 files'],
    ['none', 'A command that changes none of them'],
  ]) {
    const figures = await interleave(
      { small: small[side], large: large[side] },
      { rounds: ROUNDS, streak: 5 },
    )
    stage.report.add({ work, ours: figures.large, against: ['of 20,000', figures.small], atMost: 2 })
  }
  const counts = (await large.review()).steps.map(({ author, pathCount }) => `${author} ${pathCount}`)
  assert.deepEqual(counts, Array(ROUNDS + ROUNDS / 3).fill('client 10'))
}
