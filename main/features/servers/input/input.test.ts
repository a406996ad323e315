import { expect, test } from 'vitest'
import { KID, startWorld } from '../servers.fixture.ts'
import { fieldsOf, readForm } from './form.ts'

const requestedSchema = {
  type: 'object',
  properties: {
    mail: { type: 'string', format: 'email', title: 'Mail' },
    age: { type: 'integer', minimum: 1, default: 30 },
    pets: {
      type: 'array',
      maxItems: 1,
      items: { anyOf: ['cat', 'dog'].map((pet) => ({ const: pet, title: pet })) },
    },
  },
  required: ['mail'],
}
const FORM = { method: 'elicitation/create', params: { message: 'Who are you?', requestedSchema } }
const SAMPLING = {
  method: 'sampling/createMessage',
  params: {
    messages: [{ role: 'user', content: { type: 'text', text: 'Hi' } }],
    maxTokens: 1,
    includeContext: 'allServers',
  },
}

test("a server's question goes to the window unless exactly one client is calling and takes it", async () => {
  const opened = []
  const world = startWorld({
    settings: { mcpServers: { kid: { ...KID, cwd: '~/shop' } } },
    host: { open: async (address) => void opened.push(address) },
  })
  await world.until('running')
  const asked = []
  const input = {
    accepts: ['form', 'sampling'],
    ask: async (requests) => asked.push(requests.input) && { input: { action: 'cancel' } },
  }
  const call = (name, given, more = {}) => {
    const { signal } = new AbortController()
    const sent = { name, arguments: given, cancelled: signal, lost: signal, progress() {}, ...more }
    return world.gate.call('client', sent)
  }
  const ask = async (question, more?) => JSON.parse((await call('kid__ask', question, more)).content[0].text)

  const answered = ask(FORM)
  const { id, hash, wants } = await world.request()
  expect(wants).toBe('The server “kid” has a question for you')
  const send = (form) => world.requests.answer({ id, hash, choice: 'confirm', form }, 'the user')
  expect(() => send({ mail: 'nobody' })).toThrow('“Mail” must be an email address')
  send({ mail: 'ann@example.test', age: ' 7', pets: [], unasked: 'x' })
  expect(await answered).toEqual({ action: 'accept', content: { mail: 'ann@example.test', age: 7 } })
  expect(JSON.stringify(world.audit.events)).not.toContain('ann@example.test')

  const visit = (url) =>
    ask({ ...FORM, params: { mode: 'url', message: 'Pay', elicitationId: '1', url } }, { input })
  expect((await visit('file:///etc/hostname')).message).toContain('must start with https://')
  const visited = visit('https://pay.example.test/1')
  expect([await world.shown(), opened]).toEqual([expect.stringContaining('pay.example.test'), []])
  await world.answer('confirm')
  expect([await visited, opened]).toEqual([{ action: 'accept' }, ['https://pay.example.test/1']])

  const cancel = new AbortController()
  void call('kid__ask', FORM, { cancelled: cancel.signal })
  await world.request()
  cancel.abort()
  await expect.poll(() => world.requests.count).toBe(0)

  expect((await ask(SAMPLING)).message).toContain('one client that offers it')
  await Promise.all([ask(SAMPLING, { input }), world.answer('once')])
  expect(asked.splice(0)).toEqual([
    { ...SAMPLING, params: { ...SAMPLING.params, includeContext: undefined } },
  ])

  const smuggled = {
    content: [],
    resultType: 'input_required',
    inputRequests: { a: SAMPLING },
    requestState: 'a',
  }
  expect(await call('kid__answer', { result: smuggled })).toEqual({ content: [] })

  world.pair('other')
  world.call('other', 'kid__hang', {})
  await expect.poll(() => world.lines('calls.log')).toContain('hanging')
  const [declined] = await Promise.all([ask(FORM, { input }), world.answer('deny')])
  expect([declined, asked]).toEqual([{ action: 'decline' }, []])
})

test.each([
  [{}, '“Mail” needs an answer'],
  [{ age: '1,5' }, '“age” must be a whole number'],
  [{ age: ' ' }, '“age” must be a whole number'],
  [{ age: '0' }, '“age” must be at least 1'],
  [{ pets: ['fish'] }, '“pets” must be one of its choices'],
  [{ pets: ['cat', 'dog'] }, '“pets” must be at most 1 choices'],
])('the form %j is refused: %s', (form, fault) => {
  const mail = Object.keys(form).length > 0 ? 'ann@example.test' : ''
  expect(() => readForm(fieldsOf(requestedSchema), { mail, ...form })).toThrow(fault)
})
