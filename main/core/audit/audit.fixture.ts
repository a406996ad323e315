import { randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { PassThrough } from 'node:stream'
import { text } from 'node:stream/consumers'
import { onTestFinished, vi } from 'vitest'
import { serveAudit } from '../../features/audit/serve.ts'
import { SteadyClock } from '../../lib/clock/steady-clock.ts'
import { Signal } from '../../lib/signal.ts'
import { settingsSchema } from '../../model/settings.ts'
import { dispatcherFor } from '../gate/user-commands.fixture.ts'
import { Health } from '../health/health.ts'
import { Notices } from '../health/notices.ts'
import { findPaths } from '../host/paths.ts'
import { View } from '../window/view.ts'
import { auditCommand } from './cli.ts'
import { startAudit } from './start.ts'

export const alice = { id: 'client_a', name: 'Claude' }
export const bob = { id: 'client_b', name: 'Codex' }

/** Stands in for the system keychain, which the end-to-end tests use. */
function keychainOf(entries: Map<string, string>, isReady: boolean) {
  return {
    state: isReady ? { kind: 'ready' } : { kind: 'unavailable', cause: 'it is locked' },
    secrets: new Set<string>(),
    get: async (name) => (isReady ? (entries.get(name) ?? null) : null),
    set: async (name, value) => void (isReady && entries.set(name, value)),
    async key(name) {
      if (!isReady) return null
      const isNew = !entries.has(name)
      if (isNew) entries.set(name, randomBytes(32).toString('hex'))
      return { bytes: Buffer.from(entries.get(name), 'hex'), isNew }
    },
  }
}

/** A scratch home folder with a keychain, in which the log can be started again and again. */
export function scratchHome() {
  const home = mkdtempSync(join(tmpdir(), 'audit-'))
  const paths = findPaths(home, process.cwd())
  const entries = new Map<string, string>()
  const quits = []
  const clock = new SteadyClock(paths)
  onTestFinished(async () => {
    for (const quit of quits) await quit()
    rmSync(home, { recursive: true, force: true })
  })

  async function start({ hasKeychain = true } = {}) {
    const tasks = []
    const core = {
      paths,
      keychain: keychainOf(entries, hasKeychain),
      health: new Health(),
      notices: new Notices(),
      view: new View(),
      host: {},
      clock,
      onQuit: (task) => tasks.unshift(task),
    }
    async function quit() {
      for (const task of tasks.splice(0)) await task()
    }
    quits.push(quit)
    const check = () => core.health.list().find(({ id }) => id === 'audit')
    const open = await startAudit(core)
    return { recorder: open.log, serve: (whole) => serveAudit(whole, open), core, quit, check }
  }

  /** The log with its window commands, its tool and its real worker. Needs the build. */
  async function serve(options = {}) {
    const app = await start(options)
    const tools = []
    const settings = { current: settingsSchema.parse({}), changed: new Signal() }
    app.serve({
      ...app.core,
      audit: app.recorder,
      settings,
      tools: { set: (_, given) => tools.push(...given) },
    })

    async function send(name, input) {
      const reply = await dispatcherFor(app.core.view)(name, input)
      if (!reply.ok) throw new Error(`${reply.code}: ${reply.message}`)
      return reply.value
    }
    function limit(audit) {
      settings.current = settingsSchema.parse({ audit })
      settings.changed.emit()
    }
    const found = async (filter = {}) => (await send('audit.rows', { filter })).rows.map((row) => row.summary)
    return { ...app, tools, send, found, limit, state: () => app.core.view.attach(() => {}).state.audit }
  }

  /** One whole run of the app, which records `count` events. */
  async function run(count: number, options = {}) {
    const app = await start(options)
    for (let index = 1; index <= count; index++) {
      app.recorder.record({ kind: 'call', client: alice, tool: 'shell_exec', summary: `run step ${index}` })
    }
    await app.quit()
    return app
  }

  function sql(statement: string) {
    const database = new DatabaseSync(paths.audit)
    try {
      if (statement.startsWith('SELECT')) return database.prepare(statement).all()
      database.exec(statement)
    } finally {
      database.close()
    }
  }

  async function cli(command: string, { hasKeychain = true } = {}) {
    const streams = { stdout: new PassThrough(), stderr: new PassThrough() }
    const printed = [text(streams.stdout), text(streams.stderr)]
    const code = await auditCommand(
      command.split(' '),
      { paths, keychain: keychainOf(entries, hasKeychain) },
      streams,
    )
    streams.stdout.end()
    streams.stderr.end()
    return { code, out: await printed[0], err: await printed[1] }
  }

  const summaries = () => sql('SELECT summary FROM events ORDER BY id').map((row) => row.summary)
  return { paths, entries, start, serve, run, sql, cli, summaries }
}

/** Runs synchronous `work` with the clock set to `time`. */
export function at(time: number, work: () => unknown) {
  const now = vi.spyOn(Date, 'now').mockReturnValue(time)
  try {
    work()
  } finally {
    now.mockRestore()
  }
}
