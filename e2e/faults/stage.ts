// The machine of a fault run: the real app under Strict, with its clients, a child server and a user.

import { execFileSync } from 'node:child_process'
import { closeSync, constants, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Desktop, startDesktop } from '../support/desktop.ts'
import { Drawbridge, ROOT } from '../support/drawbridge.ts'
import { freePort } from '../support/free-port.ts'
import { LIFELINE, SECRET } from './actions.ts'
import { mountSmallDisk } from './small-disk.ts'
import { until } from './until.ts'
import { ASKER, FORMER, TRESPASSER, User } from './user.ts'

const SERVER = `${readFileSync(join(ROOT, 'e2e/fixtures/child-server.mjs'), 'utf8')}
tools.append = ({ path }) => say(appendFileSync(path, 'ran\\n'))`

export class Stage {
  desktop: Desktop
  drawbridge: Drawbridge
  disk: ReturnType<typeof mountSmallDisk>
  user: User
  settings: object
  /** The read end of the pipe that jobs hold open. */
  lifeline: number
  /** Counts the ends of main. */
  deaths = 0
  #local = new Map()
  #url: string
  #token: string
  #requests = 0

  async open() {
    this.desktop = await startDesktop()
    const drawbridge = new Drawbridge(this.desktop.env)
    this.drawbridge = drawbridge
    const { home, project } = drawbridge
    this.disk = mountSmallDisk(drawbridge.data)
    drawbridge.write(join(home, 'secret'), SECRET)
    drawbridge.write(join(home, 'manual/README'), '')
    execFileSync('mkfifo', [join(project, LIFELINE)])
    this.lifeline = openSync(join(project, LIFELINE), constants.O_RDONLY | constants.O_NONBLOCK)

    const port = await freePort()
    this.#url = `http://127.0.0.1:${port}/mcp`
    this.settings = {
      // So that reading this file shows the secret too.
      note: SECRET,
      allowlist: {
        folders: [
          { path: project, access: 'write' },
          { path: join(home, 'manual'), access: 'read' },
        ],
        serverTools: ['kid__append'],
      },
      http: { enabled: true, port },
      mcpServers: {
        kid: { command: 'node', args: [drawbridge.write(join(home, 'kid/server.mjs'), SERVER)] },
      },
    }
    drawbridge.writeSettings(this.settings)
    await this.launch()
    this.user = new User(drawbridge)
    for (const name of ['Legacy', 'Modern', ASKER, TRESPASSER, FORMER])
      this.#local.set(name, await drawbridge.connect(name, { modern: name === 'Modern' }))

    const isFormer = ({ name }) => name === FORMER
    const { id } = await until('pairing', async () => (await this.user.state()).clients.find(isFormer))
    this.user.welcome = this.user.welcome.filter((name) => name !== FORMER)
    await this.user.send('client.unpair', { id })
    await this.restoreAccess()
  }

  /** `launch` gives a window 5 s outside Playwright's runner, and `User` waits longer. */
  async launch() {
    await this.drawbridge.launch().catch((error) => {
      if (!error.matcherResult) throw error
    })
  }

  async restart(signal?: NodeJS.Signals) {
    this.deaths++
    await this.drawbridge.quit(signal)
    await this.launch()
  }

  /** Does what a user does after a start, which ends grants and may have lost pairings. */
  async restoreAccess() {
    const { user } = this
    if (!(await user.state()).clients.some(({ name }) => name === 'Remote'))
      this.#token = (await user.send('remote.issueToken', { name: 'Remote' })).token
    await until('the clients to be paired', async () => {
      const { clients } = await user.state()
      const missing = user.welcome.filter((name) => !clients.some((client) => client.name === name))
      await Promise.all(missing.map((name) => this.call(name, 'bridge_status', {})))
      return missing.length === 0
    })
    await user.grantFolders()
  }

  async serverIsUp() {
    const isUp = ({ state, toolCount }) => state.kind === 'running' && toolCount > 0
    await until('the child server', async () => (await this.user.state()).servers.some(isUp))
  }

  /** A paired client connects once more, lists the tools and leaves. */
  async visit() {
    const { client } = await this.drawbridge.connect('Legacy')
    await client.listTools()
    await client.close()
  }

  /** A call that breaks at the level of the protocol gives an error too. */
  async call(client: string, tool: string, input: object) {
    try {
      return await (client === 'Remote' ? this.#post(tool, input) : this.#local.get(client).call(tool, input))
    } catch (error) {
      return { isError: true, text: String(error), fields: {} }
    }
  }

  async close() {
    await this.user?.leave()
    // The mount has to go before the home folder can.
    await this.drawbridge?.quit('SIGKILL')
    this.disk?.unmount()
    if (this.lifeline) closeSync(this.lifeline)
    await this.drawbridge?.dispose()
    await this.desktop?.stop()
  }

  /** A bare request, because the SDK's client waits out its timeout when a stream breaks. */
  async #post(name: string, input: object) {
    const params = { name, arguments: input }
    const response = await fetch(this.#url, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${this.#token}`,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: ++this.#requests, method: 'tools/call', params }),
      signal: AbortSignal.timeout(60_000),
    })
    const body = await response.text()
    const { result } = JSON.parse(body.match(/\{.*\}/g).at(-1))
    if (!result) throw new Error(body)
    const { isError = false, content, structuredContent = {} } = result
    return { isError, text: content[0].text, fields: structuredContent }
  }
}
