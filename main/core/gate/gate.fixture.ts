// The real core in a scratch home, with tools that only note that they ran.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir, totalmem } from 'node:os'
import { join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { z } from 'zod'
import { followChanges } from '../../features/controls/consequences.ts'
import { SteadyClock } from '../../lib/clock/steady-clock.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure } from '../../model/failure.ts'
import { defaultLimits } from '../../model/limits.ts'
import { buildCore } from '../build.ts'
import { Health } from '../health/health.ts'
import { Notices } from '../health/notices.ts'
import { findPaths } from '../host/paths.ts'
import { forkUtility } from '../host/utility.fixture.ts'
import { ProxiedNetwork } from '../network/proxied-network.ts'
import { startProcesses } from '../sandboxes/start.ts'
import { defineTool, reply } from './tool.ts'

export function scratchPaths() {
  const paths = findPaths(mkdtempSync(join(tmpdir(), 'gate-')), process.cwd())
  for (const folder of [paths.data, join(paths.home, 'shop'), join(paths.home, 'blog')]) mkdirSync(folder)
  onTestFinished(() => rmSync(paths.home, { recursive: true, force: true }))
  return paths
}

function noProcesses(paths) {
  const nothingStopped = async () => ({ stopped: 0, survivors: [], unconfined: [] })
  return {
    processes: {
      stopAll: nothingStopped,
      stopOwner: nothingStopped,
      hasUnconfined: () => false,
      endSandboxes: () => [],
    },
    places: { tmpOf: (id) => join(paths.cache, id), forget() {} },
    network: new ProxiedNetwork({ paths }),
    limiter: { defaults: defaultLimits(paths.platform, totalmem()) },
  }
}

export const SHOP = { allowlist: { folders: [{ path: '~/shop', access: 'write' }] } }

/** Pass the same `paths` with `isNew: false` to play a restart. With `env`, it has real keepers and sandboxes. */
export function startGate({
  paths = scratchPaths(),
  file = SHOP,
  key = { bytes: Buffer.alloc(32, 1), isNew: true },
  isAttended = true,
  clock = new SteadyClock(paths),
  keychain = undefined,
  host = {},
  env = undefined,
} = {}) {
  const save = (content) =>
    writeFileSync(paths.settings, typeof content === 'string' ? content : JSON.stringify(content))
  if (file !== null) save(file)
  const audit = {
    events: [],
    isBroken: false,
    record(entry) {
      if (audit.isBroken) throw new Failure('unavailable', 'The audit log cannot be written.')
      return audit.events.push(entry)
    },
    note: (entry) => void audit.events.push(entry),
  }
  const quitTasks = []
  const parts = buildCore(
    {
      paths,
      audit,
      clock,
      keychain,
      host: { version: '0', resumed: new Signal(), keepAwake: () => () => {}, ...host },
      health: new Health(),
      notices: new Notices(),
      onQuit: (task) => quitTasks.push(task),
    },
    {
      isAttended,
      sealKey: key,
      identify: async ({ pid }) => ({ executable: `/opt/program-${pid}` }),
      startProcesses: (given) => (env ? startProcesses(given, { env, forkUtility }) : noProcesses(paths)),
    },
  )
  const { gate, clients } = parts
  followChanges(parts)
  const stop = async () => {
    for (const task of quitTasks.splice(0).reverse()) await task()
  }
  onTestFinished(stop)

  const shop = join(paths.home, 'shop')
  const world = { cwd: shop, ran: [], finish: Promise.resolve() }
  const run = async (plan, context) => {
    world.ran.push({ plan, context })
    await world.finish
    return reply(`run ${world.ran.length}`, {})
  }
  parts.tools.set('test', [
    defineTool({
      name: 'exec',
      description: '',
      annotations: {},
      input: z.strictObject({ command: z.string(), unconfined: z.boolean().optional() }),
      plan: ({ command, unconfined }) => ({
        kind: 'command',
        as: 'command',
        command,
        cwd: world.cwd,
        confined: !unconfined,
      }),
      summary: ({ command }) => `run ${command}`,
      run,
    }),
    defineTool({
      name: 'act',
      description: '',
      annotations: {},
      input: z.looseObject({}),
      plan: (action) => action,
      summary: ({ kind }) => kind,
      run,
    }),
  ])

  const pair = (name) =>
    clients.add(
      {
        id: name,
        name,
        origin: { kind: 'local', program: { executable: `/opt/${name}` } },
        access: 'confined',
        network: true,
        pairedAt: null,
      },
      'the test',
    )
  const call = (clientId, name, args) => {
    const [cancel, lose] = [new AbortController(), new AbortController()]
    const progress = []
    const text = gate
      .call(clientId, {
        name,
        arguments: args,
        cancelled: cancel.signal,
        lost: lose.signal,
        progress: (update) => progress.push(update),
      })
      .then((result) => result.content[0].text)
    return { text, progress, cancel: () => cancel.abort(), lose: () => lose.abort() }
  }
  /** Lets every promise that is ready run. */
  const settle = () => (vi.isFakeTimers() ? vi.advanceTimersByTimeAsync(0) : new Promise(setImmediate))
  const answer = async (choice, index = 0) => {
    await settle()
    const { id, hash } = parts.requests.list()[index]
    parts.requests.answer({ id, hash, choice }, 'the user')
    await settle()
  }
  return { ...parts, shop, world, save, stop, pair, call, settle, answer }
}
