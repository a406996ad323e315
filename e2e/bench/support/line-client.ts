// An MCP client of plain lines, so that an SDK's own work is in no figure.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'

/** Resolves at the first tool list. */
export async function connectLines([command, ...args], env, name = 'Test client') {
  const child = spawn(command, args, { env, cwd: env.HOME, stdio: ['pipe', 'pipe', 'ignore'] })
  const exited = once(child, 'exit')
  const waiting = new Map()
  let lastId = 0
  createInterface({ input: child.stdout }).on('line', (line) => {
    const { id, method, result, error } = JSON.parse(line)
    if (method) return
    if (error || result.isError) waiting.get(id).reject(new Error(line))
    else waiting.get(id).resolve(result)
    waiting.delete(id)
  })
  void exited.then(() => {
    for (const { reject } of waiting.values()) reject(new Error(`${command} ended before it answered.`))
  })

  const write = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  function ask(method, params = {}) {
    const answer = Promise.withResolvers()
    waiting.set(++lastId, answer)
    write({ id: lastId, method, params })
    return answer.promise
  }
  const clientInfo = { name, version: '1' }
  await ask('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo })
  write({ method: 'notifications/initialized' })
  await ask('tools/list')
  return {
    ask,
    /** Throws if the tool fails. */
    call: (name, input = {}) => ask('tools/call', { name, arguments: input }),
    async close() {
      child.kill()
      await exited
    },
  }
}
