// The tools on real keepers, without the gate, for a client with full access. Run the build first.

import { Work } from '../../core/away/work.ts'
import { RunningCommands } from '../../core/connections/running-commands.ts'
import { realProcesses } from '../../core/processes/processes.fixture.ts'
import { Grants } from '../../core/requests/grants.ts'
import { Signal } from '../../lib/signal.ts'
import { startCommands } from './start.ts'

export function realCommands(options = {}) {
  const machine = realProcesses(options)
  const folder = machine.folder('shop')
  const tools = new Map()
  const atQuit = []
  const secrets = new Set()
  const awake = { count: 0, ends: [] }
  const work = new Work({
    keepAwake() {
      awake.count++
      return () => awake.count--
    },
  })
  work.ended.on((end) => awake.ends.push(end))
  startCommands({
    ...machine,
    work,
    keychain: { secrets },
    clients: { get: (id) => ({ id }) },
    grants: new Grants(machine.audit),
    connections: { commands: new RunningCommands(() => false) },
    killSwitch: { state: null, changed: new Signal() },
    tools: { set: (_group, list) => list.map((tool) => tools.set(tool.name, tool)) },
    onQuit: (task) => atQuit.push(task),
  })

  /** Gives the result's fields, with its text as `text`. */
  async function call(
    name,
    input,
    { clientId = 'a', signal = new AbortController().signal, ...overrides } = {},
  ) {
    const tool = tools.get(name)
    const context = {
      client: { id: clientId, name: clientId },
      policy: { access: 'full', strict: false, folders: [folder], home: machine.paths.home },
      decision: { verdict: 'allow', rule: 'a test' },
      signal,
      deadline: Date.now() + 50_000,
      progress: () => {},
      noteOpened: () => {},
      noteOutcome: () => {},
      noteExit: () => {},
      ...overrides,
    }
    const result = await tool.run(await tool.plan(tool.input.parse(input), context), context)
    return { ...result.structuredContent, text: result.content[0].text }
  }

  return {
    ...machine,
    folder: folder.path,
    secrets,
    call,
    awake,
    tools,
    async close() {
      for (const task of atQuit.splice(0)) task()
      await machine.close()
    },
  }
}
