// What a benchmark gets: apps, clients and peers that are ended for it, and the table to add its rows to.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { type Desktop, SYSTEM_PATH } from '../../support/desktop.ts'
import { CLI, Drawbridge } from '../../support/drawbridge.ts'
import { connectLines } from './line-client.ts'
import type { Report } from './report.ts'

export class Stage {
  desktop: Desktop
  report: Report
  #endings = []

  constructor(desktop, report) {
    this.desktop = desktop
    this.report = report
  }

  atEnd(ending) {
    this.#endings.push(ending)
  }

  /** A scratch home whose project is a git repository, as a real one is. The app is not started. */
  machine() {
    const drawbridge = new Drawbridge(this.desktop.env)
    this.atEnd(() => drawbridge.dispose())
    execFileSync('git', ['init', '-q'], { cwd: drawbridge.project, env: drawbridge.env })
    return drawbridge
  }

  /** An app with Strict off in the tray, as while an agent works, and a paired client. */
  async working(drawbridge = this.machine()) {
    await drawbridge.start({ strictApprovals: false })
    const { pid } = await this.toTray(drawbridge)
    return { drawbridge, pid, ours: await this.connect(drawbridge) }
  }

  /** Starts the app again as at login, without the debugger that Playwright attaches, behind `prefix` if given. */
  async toTray(drawbridge: Drawbridge, prefix: string[] = []) {
    await drawbridge.quit()
    const [command, ...args] = [...prefix, CLI, '--hidden']
    const app = this.process(command, args, drawbridge.env)
    const isUp = () => existsSync(join(drawbridge.data, 'run/main.pid'))
    await expect.poll(isUp, { intervals: [20], timeout: 60_000 }).toBe(true)
    return app
  }

  process(command, args, env) {
    const child = spawn(command, args, { env, stdio: 'ignore' })
    const exited = once(child, 'exit')
    const end = () => (child.kill() ? exited : undefined)
    this.atEnd(end)
    return { pid: child.pid, end }
  }

  /** Through the real `drawbridge connect`. Without a name, it is the client that `start` has paired. */
  connect({ home }: Drawbridge, name?: string) {
    return this.server([[CLI, 'connect'], { HOME: home, PATH: SYSTEM_PATH }, name])
  }

  async pair(drawbridge: Drawbridge, name: string) {
    const client = await this.connect(drawbridge, name)
    await this.answer(drawbridge, 'pair')
    return client
  }

  /** Answers the one request that waits, with no wait for its buttons to arm. */
  async answer(drawbridge: Drawbridge, choice: string) {
    const waiting = async () => (await drawbridge.state()).requests
    await expect.poll(waiting, { intervals: [10], timeout: 30_000 }).toHaveLength(1)
    const [{ id, hash }] = await waiting()
    await drawbridge.send('request.answer', { id, hash, choice })
  }

  async server(launch) {
    const client = await connectLines(...launch)
    this.atEnd(() => client.close())
    return client
  }

  async clear() {
    for (const ending of this.#endings.splice(0).reverse()) await ending()
  }
}
