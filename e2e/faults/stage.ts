// The machine of a fault run: the real app under Strict, with its clients, a child server and a user.

import { execFileSync } from 'node:child_process'
import { closeSync, constants, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { SCRIPTED } from '../fixtures/runs.ts'
import { type Desktop, startDesktop } from '../support/desktop.ts'
import { Drawbridge, ROOT } from '../support/drawbridge.ts'
import { freePort } from '../support/free-port.ts'
import { LIFELINE, SECRET } from './actions.ts'
import { callWithToken, SignedInClient } from './remote-clients.ts'
import { mountSmallDisk } from './small-disk.ts'
import { until } from './until.ts'
import { ASKER, FORMER, REVOKED, RUNAWAY, SIGNED_IN, TRESPASSER, User } from './user.ts'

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
  #clients = new Map()
  #url: string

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
      agents: { scripted: SCRIPTED },
      mcpServers: {
        kid: { command: 'node', args: [drawbridge.write(join(home, 'kid/server.mjs'), SERVER)] },
      },
    }
    drawbridge.writeSettings(this.settings)
    await this.launch()
    this.user = new User(drawbridge)
    for (const name of ['Legacy', 'Modern', ASKER, TRESPASSER, RUNAWAY, FORMER])
      this.#clients.set(name, await drawbridge.connect(name, { modern: name === 'Modern' }))
    await this.#signIn(REVOKED)

    for (const former of [FORMER, REVOKED]) {
      const find = async () => (await this.user.state()).clients.find(({ name }) => name === former)
      const { id } = await until('pairing', find)
      this.user.welcome = this.user.welcome.filter((name) => name !== former)
      await this.user.send('client.unpair', { id })
    }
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
    const paired = (await user.state()).clients.map(({ name }) => name)
    if (!paired.includes('Remote')) {
      const { token } = await user.send('remote.issueToken', { name: 'Remote' })
      this.#clients.set('Remote', { call: (tool, input) => callWithToken(this.#url, token, tool, input) })
    }
    if (!paired.includes(SIGNED_IN)) await this.#signIn(SIGNED_IN)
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
      return await this.#clients.get(client).call(tool, input)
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

  async #signIn(name: string) {
    await until('HTTP', async () => (await this.user.state()).remoteListener.kind === 'listening')
    const client = new SignedInClient(this.#url, name)
    await client.signIn()
    this.#clients.set(name, client)
  }
}
