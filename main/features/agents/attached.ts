// opencode servers that the user started. Drawbridge talks to them for the user alone, and does not confine them.

import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { folderOf } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { APP_OWNER } from '../../core/processes/processes.ts'
import { realFolder } from '../../core/settings/folders.ts'
import { logged } from '../../lib/diagnostics.ts'
import { newId } from '../../lib/ids.ts'
import { waitFor } from '../../lib/waiting.ts'
import { errnoOf, Failure, messageOf } from '../../model/failure.ts'
import type { Catalog } from './catalog.ts'
import { OpencodeApi, sessionPath } from './opencode/api.ts'
import { sessionSchema } from './opencode/events.ts'
import { HttpDriver } from './opencode/http-driver.ts'
import type { Run } from './run.ts'
import type { Runs } from './runs.ts'
import type { RunStore } from './store.ts'

type Parts = Needs<'notices' | 'keychain' | 'settings' | 'killSwitch' | 'processes'>

const ANSWER_WITHIN_MS = 60_000
const EXIT_WITHIN_MS = 10_000

export class Attached {
  readonly #core: Parts
  readonly #store: RunStore

  constructor(core: Parts, store: RunStore) {
    this.#core = core
    this.#store = store
  }

  list(): Run[] {
    return this.#store.list().filter(({ record }) => record.setup.kind === 'attached')
  }

  /** Joins the server's latest conversation, or starts one. */
  async attach(port: number, given: string): Promise<Run> {
    this.#core.killSwitch.assertEnabled()
    if (this.list().some((run) => setupOf(run).port === port))
      throw new Failure('conflict', `Port ${port} is attached already. Remove that entry first.`)
    const password = given || null
    const session = await this.#joinSession(port, password).catch((error) => {
      if (error instanceof Failure) throw error
      const cause =
        errnoOf(error) ?? (error instanceof z.ZodError ? 'another kind of answer' : messageOf(error))
      throw new Failure('unavailable', `No opencode server answers on port ${port} (${cause}).`)
    })
    const id = newId('run')
    if (password) await this.#core.keychain.set(secretName(id), password)
    const run = this.#store.add({
      id,
      agent: 'opencode',
      title: session.title.slice(0, 120),
      starter: { kind: 'user' },
      folder: session.directory,
      branch: null,
      setup: { kind: 'attached', port, hasPassword: password !== null },
      sessionId: session.id,
      startedAt: Date.now(),
      ended: null,
    })
    await this.connect(run)
    this.#store.save()
    return run
  }

  /** @param password Replaces the one in the keychain. */
  async connect(run: Run, password?: string): Promise<void> {
    const { keychain, killSwitch } = this.#core
    killSwitch.assertEnabled()
    if (password) {
      await keychain.set(secretName(run.id), password)
      setupOf(run).hasPassword = true
    }
    const execution = run.begin()
    const refuse = ({ message }: Error): void => {
      execution.setReachable(false)
      execution.raiseAlarm(`${message} Nothing was sent to it. Messages wait here until you reconnect.`)
    }
    const api = await this.#apiOf(run, execution.signal).catch(refuse)
    if (!api) return
    const driver = new HttpDriver(
      { api, sessionId: run.record.sessionId ?? '', ownsServer: false },
      execution,
      refuse,
    )
    await driver.subscribe()
    await execution.connect(driver)
  }

  async remove(run: Run): Promise<void> {
    run.end('removed by the user')
    this.#store.remove(run)
    await this.#core.keychain.delete(secretName(run.id))
  }

  /** Moves the conversation into a confined run, and only then ends the server. */
  async protect(run: Run, runs: Runs, catalog: Catalog): Promise<Run> {
    const { settings, notices } = this.#core
    const { folder, title, sessionId } = run.record
    const cwd = realFolder(folder)
    if (!cwd || !folderOf(cwd, settings.folders))
      throw new Failure('denied', `A run needs an allowed folder. Add ${folder} to the allowlist first.`)
    await catalog.refresh()
    const agent = catalog.agents.find(({ isOpencode, executable }) => isOpencode && executable)
    if (!agent)
      throw new Failure('not_found', 'opencode is neither on PATH nor under agents in settings.json.')
    if (run.state !== 'idle' || !sessionId)
      throw new Failure(
        'conflict',
        'The server must be connected and idle. Wait for its turn to end, or interrupt it.',
      )

    const api = await this.#apiOf(run, AbortSignal.timeout(10 * ANSWER_WITHIN_MS))
    await api.verify(sessionId)
    const path = sessionPath(sessionId)
    const imported = JSON.stringify({
      info: await api.call(path),
      messages: await api.call(`${path}/message`),
    })
    const opening = { title, sessionId, imported }
    const successor = await runs.start({
      agent: agent.name,
      cwd,
      starter: { kind: 'user' },
      folders: [],
      wanted: {},
      opening,
    })
    for (const entry of run.transcript.since(0)) successor.transcript.put(entry.key, entry)
    await waitFor(successor.changed, () => successor.state !== 'starting', {})
    if (successor.record.ended)
      throw new Failure('unavailable', `The server was left as it is, because ${successor.record.ended.why}.`)

    if (await endServer(api, sessionId)) await this.remove(run)
    else {
      const lines = ['Its conversation goes on in a protected run. End the server where you started it.']
      notices.show({ tone: 'warning', title: `The server on port ${setupOf(run).port} still answers`, lines })
    }
    return successor
  }

  async #joinSession(port: number, password: string | null): Promise<z.infer<typeof sessionSchema>> {
    const api = this.#api(port, password, AbortSignal.timeout(ANSWER_WITHIN_MS))
    if (password !== null && !(await api.requiresPassword()))
      throw new Failure(
        'conflict',
        `The server on port ${port} asks for no password. Leave the password empty.`,
      )
    const { directory } = z.object({ directory: z.string() }).parse(await api.call('/path'))
    const query = new URLSearchParams({ directory, roots: 'true', limit: '1' })
    const [latest] = sessionSchema.array().parse(await api.call(`/session?${query}`))
    return latest ?? sessionSchema.parse(await api.call('/session', {}))
  }

  async #apiOf(run: Run, signal: AbortSignal): Promise<OpencodeApi> {
    const { port, hasPassword } = setupOf(run)
    const password = hasPassword ? await this.#core.keychain.get(secretName(run.id)) : null
    if (hasPassword && password === null)
      throw new Failure('unavailable', `The keychain does not have the password for port ${port}.`)
    return this.#api(port, password, signal)
  }

  #api(port: number, password: string | null, signal: AbortSignal): OpencodeApi {
    const { processes } = this.#core
    return new OpencodeApi({
      port,
      password,
      signal,
      connect: () => processes.connectInside(APP_OWNER, null, port),
    })
  }
}

/** Whether the port has closed. opencode has no route for this, so it is asked to run `kill` on itself. */
async function endServer(api: OpencodeApi, sessionId: string): Promise<boolean> {
  const kill = { command: '/bin/sh', args: ['-c', 'kill "$PPID"'] }
  await api
    .verify(sessionId)
    .then(() => api.call('/pty', kill))
    .catch(logged('Stopping an attached agent'))
  for (const until = Date.now() + EXIT_WITHIN_MS; Date.now() < until; await sleep(200)) {
    if ((await api.call('/global/health').then(() => null, errnoOf)) === 'ECONNREFUSED') return true
  }
  return false
}

function setupOf({ record: { setup } }: Run): { port: number; hasPassword: boolean } {
  if (setup.kind !== 'attached') throw new Failure('invalid_input', 'That is a run, not an attached server.')
  return setup
}

function secretName(id: string): string {
  return `opencode:${id}`
}
