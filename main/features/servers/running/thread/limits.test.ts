import { expect, test } from 'vitest'
import { Subscriptions } from '../../content/subscriptions.ts'
import { listCatalog } from './list-catalog.ts'
import { ServerQuestions } from './server-questions.ts'

const question = (message = 'Which?') => ({
  input: {
    method: 'elicitation/create',
    params: { message, requestedSchema: { type: 'object', properties: {} } },
  },
})

test('a server may ask 20 questions at once and 120 a minute, of 64 KB each', async () => {
  const user = Promise.withResolvers()
  const questions = new ServerQuestions({ call: () => user.promise }, [])
  const ask = (message?) => questions.ask(question(message), null, undefined)
  await expect(ask('x'.repeat(65 * 1024))).rejects.toThrow('64 KB')
  const open = Array.from({ length: 20 }, () => ask())
  await expect(ask()).rejects.toThrow('20 questions at once')
  user.resolve({})
  await Promise.all(open)
  for (let asked = 21; asked < 120; asked++) await ask()
  await expect(ask()).rejects.toThrow('120 a minute')
})

test.each([
  ['many items', [{ name: 'a' }], 2000],
  ['large items', [{ name: 'a', description: 'x'.repeat(100_000) }], 10],
  ['empty pages', [], 0],
])('an endless list of %s is cut', async (_kind, prompts, kept) => {
  const complaints = []
  const peer = { capabilities: { prompts: {} }, request: async () => ({ prompts, nextCursor: 'more' }) }
  expect((await listCatalog(peer, (text) => complaints.push(text))).prompts).toHaveLength(kept)
  expect(complaints).toEqual([expect.stringContaining('cut short')])
})

test('a server has 1,000 subscriptions at most, and an ended one makes room', async () => {
  const subscriptions = new Subscriptions(async () => {})
  const add = (uri, { signal } = new AbortController()) => subscriptions.add(uri, () => {}, signal)
  const first = new AbortController()
  await add('note://0', first)
  for (let index = 1; index < 1000; index++) await add(`note://${index}`)
  await expect(add('note://more')).rejects.toThrow('End some first')
  first.abort()
  await add('note://more')
})
