// The file tools on a scratch home, with the real decision, places and sandboxes. Needs the build.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { onTestFinished } from 'vitest'
import { validate } from '../../core/gate/input.ts'
import { deepFreeze } from '../../core/gate/planned.ts'
import { decide } from '../../core/permissions/permissions.ts'
import { realProcesses } from '../../core/processes/processes.fixture.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import { startFiles } from './start.ts'

/** Strict is off and ~/shop is allowed, with `.env` hidden. What would ask is refused unless `approves` is set. */
export function fileTools(files: Record<string, string | Buffer> = {}, options = {}) {
  const world = realProcesses(options)
  const shop = world.folder('shop', 'write', ['.env'])
  const quitting = []
  let tools = []
  const start = () =>
    startFiles({
      ...world,
      tools: { set: (_, given) => (tools = given) },
      onQuit: (task) => quitting.push(task),
    })
  start()
  onTestFinished(async () => {
    for (const task of quitting) task()
    await world.close()
  })

  function prepare(name, args, clientId) {
    const tool = tools.find((each) => each.name === name)
    const { home, data, profile, cache } = world.paths
    const policy = {
      strict: false,
      access: self.access,
      network: false,
      folders: self.folders,
      allowlist: world.settings.current.allowlist,
      home,
      tmp: world.places.tmpOf(clientId),
      own: [data, profile, cache],
    }
    const context = { client: { id: clientId, name: clientId }, policy }
    return { tool, context, plan: async () => deepFreeze(await tool.plan(validate(tool, args), context)) }
  }

  const self = {
    world,
    shop: shop.path,
    folders: [shop],
    access: 'confined',
    approves: false,
    /** Why the gate asked, each time that it did. */
    asked: [],
    restart: start,
    path: (name) => resolve(shop.path, name),
    text: (name) => readFileSync(self.path(name), 'utf8'),
    bytes: (name) => readFileSync(self.path(name)),
    names: (name = '.') => readdirSync(self.path(name), { recursive: true }).sort(),
    pending: () => readdirSync(join(world.paths.data, 'undo/v1/pending')),
    save(name, content) {
      mkdirSync(dirname(self.path(name)), { recursive: true })
      writeFileSync(self.path(name), content)
    },
    plan: (name, args) => prepare(name, args, 'client').plan(),
    async preview(name, args) {
      const { tool, context, plan } = prepare(name, args, 'client')
      return tool.preview(await plan(), context)
    },
    /** `meanwhile` runs between the decision and the action. */
    async call(name, args, { clientId = 'client', meanwhile = () => {} } = {}) {
      const { tool, context, plan } = prepare(name, args, clientId)
      const permit = async (action) => {
        const { verdict, rule } = decide(action, context.policy, [])
        if (verdict === 'deny') throw new Failure('denied', rule)
        if (verdict === 'ask' && self.asked.push(rule) && !self.approves)
          throw new Failure('approval_pending', rule)
      }
      try {
        const planned = await plan()
        await permit(planned)
        await meanwhile()
        const signal = new AbortController().signal
        const result = await tool.run(planned, {
          ...context,
          signal,
          deadline: Date.now() + 50_000,
          permit,
          noteOutcome() {},
        })
        return { code: 'ok', text: result.content.at(-1).text, result, ...result.structuredContent }
      } catch (error) {
        const { code, message } = toFailure(error)
        return { code, text: message }
      }
    },
    /** A call that has to work. */
    async must(name, args) {
      const answer = await self.call(name, args)
      if (answer.code !== 'ok') throw new Error(`${answer.code}: ${answer.text}`)
      return answer
    },
  }
  for (const [name, content] of Object.entries(files)) self.save(name, content)
  return self
}
