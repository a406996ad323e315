import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { TextWorker } from './text-worker.ts'

const FILE = join(import.meta.dirname, '../../../../dist/file-text.cjs')

test('a job that would take minutes is stopped at the limit, while this thread goes on', async () => {
  const worker = new TextWorker(FILE, 300)
  const hunk = {
    header: '@@',
    start: 0,
    anchors: [],
    lines: [...Array(50_000).fill(' a'), '-b'],
    isAtEnd: false,
  }
  const slow = worker.run(Infinity, 'patch', Buffer.from('a\n'.repeat(1_000_000)), [hunk], 'f')
  expect(await Promise.race([slow, new Promise((resolve) => setImmediate(resolve, 'free'))])).toBe('free')
  await expect(slow).rejects.toMatchObject({ code: 'too_large' })
})

test("one client's endless job does not hold up another's", async () => {
  const workers = new TextWorker(FILE, 60_000)
  onTestFinished(() => workers.stop())
  const hunk = {
    header: '@@',
    start: 0,
    anchors: [],
    lines: [...Array(50_000).fill(' a'), '-b'],
    isAtEnd: false,
  }
  const slow = workers.of('ann').run(Infinity, 'patch', Buffer.from('a\n'.repeat(1_000_000)), [hunk], 'f')
  const quick = workers.of('bob').run(Infinity, 'match', [{ folder: '/', rules: 'a' }], ['/a'])
  expect(await Promise.race([slow, quick])).toEqual([true])
})

test('bytes and failures come back from the worker as they would on the spot', async () => {
  const worker = new TextWorker(FILE)
  onTestFinished(() => worker.stop())
  const edit = (oldText) => worker.run(Infinity, 'edit', Buffer.from('a b'), { oldText, newText: 'c' }, 'f')
  await expect(edit('x')).rejects.toMatchObject({ code: 'not_found' })
  expect((await edit('a')).bytes.toString()).toBe('c b')
})
