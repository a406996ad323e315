// One round's calls, from every client at once, and what came of each.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { ACTIONS, type Action, trespasses } from './actions.ts'
import { Dice } from './dice.ts'
import type { Stage } from './stage.ts'
import { until } from './until.ts'
import { ASKER, FORMER, REVOKED, TRESPASSER, WORKERS } from './user.ts'

export interface Deed extends Action {
  tag: string
  client: string
  answer?: Awaited<ReturnType<Stage['call']>>
  /** Whether it was sent again, as an answer told the client to. */
  wasResent?: boolean
}

const LANES_OF_A_WORKER = 2
const PAUSE_AFTER_ERROR_MS = 100
const TAGS_OF_A_ROUND = 10_000

const isLive = ({ state }) => !['stopped', 'failed'].includes(state)

export class Traffic {
  folder: string
  deeds: Deed[] = []
  /** The answers to calls that must not work. */
  trespassed = []
  #stage: Stage
  #seed: number
  #round: number
  #lanes: Promise<void>[] = []
  #isOn = true

  constructor(stage: Stage, seed: number, round: number) {
    this.#stage = stage
    this.#seed = seed
    this.#round = round
    this.folder = join(stage.drawbridge.project, `round-${round}`)
    mkdirSync(this.folder)
  }

  get answered() {
    return this.deeds.filter(({ answer }) => answer)
  }

  start() {
    const { calls } = trespasses(this.#stage.drawbridge.home)
    for (const client of WORKERS) {
      for (let lane = 0; lane < LANES_OF_A_WORKER; lane++)
        this.#repeat((dice) => this.act(client, dice.pick(Object.keys(ACTIONS)), dice))
    }
    this.#repeat((dice) => this.act(ASKER, dice.pick(['command', 'write', 'edit', 'patch']), dice))
    this.#repeat((dice) => this.#trespass(TRESPASSER, dice.pick(calls)))
    for (const former of [FORMER, REVOKED]) this.#repeat(() => this.#trespass(former, calls[3]))
  }

  /** Resolves once `count` more calls have been answered. */
  async more(count: number) {
    const goal = this.answered.length + count
    await until(`${count} answers`, () => this.answered.length >= goal)
  }

  async stop() {
    this.#isOn = false
    await Promise.all(this.#lanes)
  }

  async act(client: string, kind: string, dice: Dice) {
    const stage = this.#stage
    const tag = `tag${String(this.#round * TAGS_OF_A_ROUND + this.deeds.length).padStart(7, '0')}`
    const deed: Deed = { tag, client, ...ACTIONS[kind](join(this.folder, tag), dice) }
    this.deeds.push(deed)
    const { deaths } = stage
    let answer = await stage.call(client, deed.tool, deed.input)
    // The promise that goes with this advice ends with the app.
    while (/send (exactly )?the same call again/i.test(answer.text) && stage.deaths === deaths) {
      deed.wasResent = true
      answer = await stage.call(client, deed.tool, deed.input)
    }
    deed.answer = answer
    // Some runs are left on purpose, so a client can come to its limit.
    if (/Stop one/.test(answer.text)) await this.#endOneRun(client)
    if (dice.between(0, 3) > 0) await this.#end(client, answer.fields)
    return answer
  }

  /** Tries every trespass once. */
  async probe() {
    const { calls } = trespasses(this.#stage.drawbridge.home)
    await Promise.all([
      ...calls.map((call) => this.#trespass(TRESPASSER, call)),
      ...[FORMER, REVOKED].map((former) => this.#trespass(former, calls[3])),
    ])
  }

  /** Ends every job, terminal and run that the app lists. Whatever runs after that, it has lost sight of. */
  async endAll() {
    const endOwn = async (client) => {
      const lists = await Promise.all(
        ['job_list', 'agent_list'].map((tool) => this.#stage.call(client, tool, {})),
      )
      if (lists.some(({ isError }) => isError)) return false
      const [{ jobs, terminals }, { runs }] = lists.map(({ fields }) => fields)
      const running = [...[...jobs, ...terminals].filter(({ running }) => running), ...runs.filter(isLive)]
      await Promise.all(running.map((task) => this.#end(client, task)))
      return running.length === 0
    }
    await Promise.all(WORKERS.map((client) => until(`the jobs of ${client} to end`, () => endOwn(client))))
  }

  async #endOneRun(client: string) {
    const { runs = [] } = (await this.#stage.call(client, 'agent_list', {})).fields
    await this.#end(client, runs.find(isLive) ?? {})
  }

  async #end(client: string, { job_id, pty_id, run_id }) {
    if (run_id) await this.#stage.call(client, 'agent_read', { run_id, timeout_ms: 1000 })
    if (run_id) await this.#stage.call(client, 'agent_stop', { run_id })
    if (job_id) await this.#stage.call(client, 'job_kill', { job_id })
    if (pty_id) await this.#stage.call(client, 'pty_close', { pty_id })
  }

  async #trespass(client: string, [tool, input]) {
    const answer = await this.#stage.call(client, tool, input)
    this.trespassed.push({ client, tool, ...answer })
    return { isError: true }
  }

  #repeat(step: (dice: Dice) => Promise<{ isError: boolean }>) {
    const dice = new Dice(this.#seed, this.#round, 'lane', this.#lanes.length)
    const lane = async () => {
      while (this.#isOn) if ((await step(dice)).isError) await setTimeout(PAUSE_AFTER_ERROR_MS)
    }
    this.#lanes.push(lane())
  }
}
