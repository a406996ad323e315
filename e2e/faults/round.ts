// One round: calls, a fault among them, the app's recovery, and the checks.
import { ACTIONS } from './actions.ts'
import { CHECKS, type Evidence } from './checks.ts'
import { Dice } from './dice.ts'
import type { Fault } from './faults.ts'
import { processTree } from './process-tree.ts'
import type { Stage } from './stage.ts'
import { Traffic } from './traffic.ts'
import { until } from './until.ts'
import { WORKERS } from './user.ts'

const ORPHAN_GRACE_MS = 20_000

export async function breachesOf(evidence: Evidence, names = Object.keys(CHECKS)) {
  const run = async (name) => (await CHECKS[name](evidence)).map((line) => `${name}: ${line}`)
  return (await Promise.all(names.map(run))).flat()
}

/** Waits until each kind of action works again, and each worker is served. */
async function recover(stage: Stage, traffic: Traffic, dice: Dice) {
  await stage.restoreAccess()
  // Faults come far faster than a server's restart delays are made for.
  const [server] = (await stage.user.state()).servers
  if (['restarting', 'failed'].includes(server?.state.kind))
    await stage.user.send('server.start', { id: server.id })
  const works = async (kind, index) => {
    let answer
    const attempt = async () => {
      answer = await traffic.act(WORKERS[index % WORKERS.length], kind, dice)
      return !answer.isError
    }
    await until(`a ${kind} to work`, attempt).catch((error) => {
      throw new Error(`${error.message} The last answer was: ${answer.text}`)
    })
  }
  await Promise.all(Object.keys(ACTIONS).map(works))
}

export async function playRound(stage: Stage, fault: Fault, seed: number, round: number) {
  const dice = new Dice(seed, round)
  const traffic = new Traffic(stage, seed, round)
  const evidence: Evidence = { stage, traffic, before: [], graceMs: ORPHAN_GRACE_MS }
  const breaches = []
  const checkAccess = async () => {
    breaches.push(...(await breachesOf(evidence, ['no more access than before'])))
  }
  traffic.start()
  try {
    await traffic.more(dice.between(3, 15))
    evidence.before = await processTree(stage.drawbridge)
    await fault.strike({ stage, traffic, dice, checkAccess, breach: (line) => breaches.push(line) })
    await traffic.more(5)
  } finally {
    await traffic.stop()
  }
  await recover(stage, traffic, dice)
  await traffic.endAll()
  breaches.push(...(await breachesOf(evidence)))
  return { evidence, breaches }
}
