import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { startGate } from './gate.fixture.ts'

afterEach(() => vi.useRealTimers())

const HOST = { scope: { kind: 'hosts', patterns: ['registry.test'] } }
const SIGNING = { scope: { kind: 'signing' } }
const folderLine = (path) => ({ scope: { kind: 'folder', path } })

function start(options) {
  const gate = startGate(options)
  const answerTask = async (form) => {
    await gate.settle()
    const [{ id, hash }] = gate.requests.list()
    gate.requests.answer({ id, hash, choice: 'task', form }, 'the user')
  }
  const kinds = (clientId) => gate.grants.of(clientId).map(({ scope }) => scope.kind)
  let runs = 0
  /** Asks as `drawbridge run` does, under a new identity each time. */
  const run = (folder, more = {}) => {
    const id = `run_${++runs}`
    const origin = { kind: 'run', folder }
    gate.clients.add(
      { id, name: 'agent', origin, access: 'confined', network: true, pairedAt: null },
      'the test',
    )
    const task = {
      for: { program: '/opt/agent' },
      lines: [folderLine(folder), HOST, SIGNING],
      minutes: null,
      ...more,
    }
    return gate.gate.perform({
      clientId: id,
      name: 'run',
      action: { kind: 'task', task },
      summary: 'run',
      signal: new AbortController().signal,
      run: () => kinds(id),
    })
  }
  return { ...gate, answerTask, kinds, run }
}

test('an answer can drop lines and shorten the time, but not lengthen it, and the grants end together', async () => {
  vi.useFakeTimers()
  const { pair, call, answerTask, kinds, shop, requests } = start()
  pair('a')
  const task = { for: { purpose: 'Fix it' }, lines: [folderLine(shop), HOST, SIGNING], minutes: 60 }
  for (const [minutes, lasts] of [
    [15, 15],
    [600, 60],
  ]) {
    const asked = call('a', 'act', { kind: 'task', task })
    await expect(answerTask({ unticked: [0, 1, 2] })).rejects.toThrow('No line is ticked')
    await answerTask({ unticked: [2], minutes })
    await asked.text
    expect(await call('a', 'act', { kind: 'task', task }).text).toMatch(/^run/)
    await vi.advanceTimersByTimeAsync(lasts * 60_000 - 1)
    expect(kinds('a')).toEqual(['folder', 'hosts'])
    await vi.advanceTimersByTimeAsync(1)
    expect(kinds('a')).toEqual([])
    expect(requests.list()).toEqual([])
  }
})

test("a program's task has its folder without the allowlist, and is remembered as it was answered after a restart", async () => {
  const first = start()
  const blog = join(first.paths.home, 'blog')
  const running = first.run(blog)
  await first.settle()
  expect(first.requests.list()[0].form.lines[0].warning).toContain('for this client alone')
  await first.answerTask({ unticked: [0, 2] })
  expect(await running).toEqual(['folder', 'hosts'])
  expect(first.settings.folders.map(({ path }) => path)).toEqual([first.shop])
  await first.stop()

  const second = start({ paths: first.paths, file: null, key: { bytes: Buffer.alloc(32, 1), isNew: false } })
  expect(await second.run(blog)).toEqual(['folder', 'hosts'])
  expect(second.policies.of(second.clients.get('run_1')).folders).toMatchObject([{ path: blog }])
  second.clients.remove('run_1', 'its end')
  expect(second.grants.list()).toEqual([])
})

test('a remembered task asks again for another program, folder, line or note, and once its folder is not allowed', async () => {
  const { run, answerTask, answer, shop, settings } = start()
  const first = run(shop)
  await answerTask()
  await first
  const asksAgain = async (running) => {
    await Promise.all([expect(running).rejects.toThrow('The user denied'), answer('deny')])
  }
  mkdirSync(join(shop, 'api'))
  await asksAgain(run(join(shop, 'api')))
  await asksAgain(run(shop, { for: { program: '/opt/other' } }))
  await asksAgain(run(shop, { notes: ['It can read its token.'] }))
  await asksAgain(
    run(shop, { lines: [folderLine(shop), { scope: { kind: 'hosts', patterns: ['other.test'] } }] }),
  )
  settings.set(['allowlist', 'folders'], [], 'the user')
  await asksAgain(run(shop))
})

test("home, its parents and Drawbridge's own folders are refused as a task's folder", async () => {
  const { run, paths } = start()
  for (const folder of [paths.home, '/']) await expect(run(folder)).rejects.toThrow('home folder')
  await expect(run(paths.data)).rejects.toThrow('own folders')
})
