// Clocks, and what /proc says of the processes that a benchmark has started.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'

export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)]
export const median = (values) => quantile(values, 0.5)

export async function timed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** A side that is measured from outside: from the call to its answer. */
export const clocked = (work) => (round) => timed(() => work(round))

/**
 * The median of each side's figures. The sides take turns, so that a change in the machine's load
 * falls on all, and they do so in runs of `streak` rounds, so that what a side does after its answer
 * falls on its own next call and not on a rival's. The `slow` side takes one round of each streak.
 */
export async function interleave(sides, { rounds, warmUp = Math.ceil(rounds / 3), streak = 1, slow = '' }) {
  const figures = Object.fromEntries(Object.keys(sides).map((name) => [name, []]))
  for (let first = 0; first < warmUp + rounds; first += streak) {
    for (const [name, side] of Object.entries(sides)) {
      for (let round = first; round < first + (name === slow ? 1 : streak); round++) {
        const figure = await side(round)
        if (round >= warmUp) figures[name].push(figure)
      }
    }
  }
  return Object.fromEntries(Object.entries(figures).map(([name, all]) => [name, median(all)]))
}

/** The times of `call`, made again and again until `work` is over. */
export async function callsDuring(work, call) {
  const times = []
  let isBusy = true
  const finished = work().finally(() => (isBusy = false))
  while (isBusy) times.push(await timed(call))
  await finished
  return times
}

function field(file, name) {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(readFileSync(file, 'utf8'))?.[1] ?? 0)
}

export const megabytes = (pid, name) => field(`/proc/${pid}/status`, name) / 1024

/** By how many MB the process's peak rises above its present size. */
export async function growthDuring(pid, work) {
  // This resets the peak.
  writeFileSync(`/proc/${pid}/clear_refs`, '5')
  const before = megabytes(pid, 'VmRSS')
  await work()
  return megabytes(pid, 'VmHWM') - before
}

const threadsOf = (pid) => readdirSync(`/proc/${pid}/task`).map((id) => `/proc/${pid}/task/${id}`)

/** The entries of a process and of all below it. One that ends meanwhile has none. */
function overTree(pid, entriesOf) {
  try {
    const children = threadsOf(pid).flatMap(
      (thread) => readFileSync(`${thread}/children`, 'utf8').match(/\d+/g) ?? [],
    )
    return [...entriesOf(pid), ...children.flatMap((child) => overTree(child, entriesOf))]
  } catch {
    return []
  }
}

const sum = (figures) => figures.reduce((total, figure) => total + figure, 0)

export const pssOfTree = (root) =>
  sum(overTree(root, (pid) => [field(`/proc/${pid}/smaps_rollup`, 'Pss')])) / 1024

/** How often its threads go to sleep, which each does once for each time that it was woken. */
export async function wakeUpsDuring(root, work) {
  const sleeps = () =>
    overTree(root, (pid) =>
      threadsOf(pid).map((thread) => [thread, field(`${thread}/status`, 'voluntary_ctxt_switches')]),
    )
  const before = new Map(sleeps())
  await work()
  return sum(sleeps().map(([thread, count]) => count - (before.get(thread) ?? 0)))
}
