// Commands that go past one of their client's limits. Each bounds itself, so it is harmless if the limit fails.
import type { Fault } from './faults.ts'
import { RUNAWAY } from './user.ts'

const LIMITS = { memoryMb: 100, processes: 40, storeMb: 20 }
const COMMANDS = {
  memory: `node -e 'held = Buffer.alloc(200e6, 1); setTimeout(() => held, 30000)'`,
  processes: 'for n in $(seq 80); do sleep 30 & done; wait',
  '/tmp': 'head -c 40000000 /dev/zero > /tmp/big; sleep 30',
}
const NAMES_A_LIMIT = /the (memory|process|store) limit of/

export const RUNAWAYS: Fault[] = Object.entries(COMMANDS).map(([what, command]) => ({
  name: `run away with ${what}`,
  async strike({ stage, traffic, breach }) {
    const { id } = (await stage.user.state()).clients.find(({ name }) => name === RUNAWAY)
    await stage.user.send('limits.set', { id, limits: LIMITS })
    const cwd = stage.drawbridge.project
    const { text } = await stage.call(RUNAWAY, 'shell_exec', { command, cwd, timeout_ms: 40_000 })
    if (!NAMES_A_LIMIT.test(text)) breach(`a runaway is stopped and told why: it was answered "${text}"`)
    for (const { client, answer } of traffic.answered)
      if (NAMES_A_LIMIT.test(answer.text))
        breach(`a runaway harms only itself: ${client} got "${answer.text}"`)
    await stage.user.send('limits.emptyStore', { id })
  },
}))
