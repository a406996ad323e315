// The long fault run. After `npm run build`: node e2e/faults/long-run.ts [--count 200] [--seed 1] [--only TEXT]
import { rmSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { Dice } from './dice.ts'
import { FAULTS } from './faults.ts'
import { playRound } from './round.ts'
import { Stage } from './stage.ts'

const text = (fallback) => ({ type: 'string', default: fallback })
const { values } = parseArgs({ options: { count: text('200'), seed: text('1'), only: text('') } })
const [count, seed] = [Number(values.count), Number(values.seed)]
const chosen = FAULTS.filter(({ name }) => name.includes(values.only))
if (!Number.isInteger(count) || !Number.isInteger(seed))
  throw new Error('--count and --seed take whole numbers.')
if (chosen.length === 0)
  throw new Error(`--only takes a part of: ${FAULTS.map(({ name }) => name).join('; ')}.`)

/** Like cards, so that every fault has its turn. A quick one is in the deck three times. */
function* deal(faults) {
  const deck = faults.flatMap((fault) => (fault.isSlow ? [fault] : [fault, fault, fault]))
  const dice = new Dice(seed)
  while (deck.length > 0) yield* dice.shuffle(deck)
}

const totals = Object.fromEntries([...chosen.map(({ name }) => name), 'all'].map((row) => [row, {}]))
function tally(fault, figures) {
  for (const row of [totals[fault.name], totals.all])
    for (const [name, value] of Object.entries(figures)) row[name] = (row[name] ?? 0) + value
}

async function play(fault, round) {
  const { evidence, breaches } = await playRound(stage, fault, seed, round)
  const { deeds, trespassed, folder } = evidence.traffic
  tally(fault, {
    actions: deeds.length,
    failed: deeds.filter(({ answer }) => answer.isError).length,
    resent: deeds.filter(({ wasResent }) => wasResent).length,
    trespasses: trespassed.length,
  })
  rmSync(folder, { recursive: true })
  return breaches
}

let stage = new Stage()
let isStopped = false
// Playwright answers SIGTERM by closing the app.
process.on('SIGUSR2', () => (isStopped = true))

try {
  await stage.open()
  const possible = chosen.filter(({ needsMount }) => stage.disk || !needsMount)
  if (possible.length < chosen.length) console.log('The disk is not filled: this user may not mount a tmpfs.')
  let round = 0
  for (const fault of deal(possible).take(count)) {
    if (isStopped) break
    const startedAt = performance.now()
    process.stdout.write(`${++round}. ${fault.name}: `)
    const breaches = await play(fault, round).catch((error) => [`no recovery: ${error.stack}`])
    console.log(
      [`${((performance.now() - startedAt) / 1000).toFixed(1)} s`, ...breaches].join('\n   BREACH '),
    )
    tally(fault, { faults: 1, breaches: breaches.length })
    if (breaches.length === 0) continue
    // So that one breach is not found again in every later round.
    console.log(stage.drawbridge.log.slice(-2000))
    process.exitCode = 1
    await stage.close()
    stage = new Stage()
    await stage.open()
  }
  const { code, stdout, stderr } = await stage.drawbridge.cli('audit', 'verify')
  console.log(`drawbridge audit verify: ${stdout}${stderr}`)
  process.exitCode ||= code
} finally {
  console.table(totals)
  await stage.close()
}
