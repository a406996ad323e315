// What the relay says while the app is closed, against what the real bridge says.
import { SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/server'
import { expect, test } from 'vitest'
import {
  INITIALIZE,
  rawRelay,
  request,
  scratchPaths,
  startApp,
} from '../../main/shells/bridge/bridge.fixture.ts'

const _meta = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': INITIALIZE.params.clientInfo,
}
const questions = (params) =>
  ['ping', 'tools/list', 'tools/call', 'resources/list'].map((method, index) =>
    request(`100%s "${index}"`, method, { name: 'bridge_status', ...params }),
  )
const CONVERSATIONS = [
  ...[...SUPPORTED_PROTOCOL_VERSIONS, '1999-01-01', '2026-07-28'].map((protocolVersion) => [
    request(0, 'initialize', { ...INITIALIZE.params, protocolVersion }),
    ...questions({}),
  ]),
  [
    request(1, 'server/discover', { _meta }),
    ...questions({ _meta }),
    request(2, 'subscriptions/listen', { _meta, notifications: { toolsListChanged: true } }),
    request('3', 'subscriptions/listen', { _meta, notifications: { promptsListChanged: true } }),
  ],
]

async function answersTo(conversation, paths) {
  const relay = rawRelay(paths)
  const answers = []
  for (const message of conversation) answers.push(await relay.ask(message))
  return answers
}

test('the relay alone answers as a bridge does that has the same tool and gives the same refusal', async () => {
  const [closed, app] = [scratchPaths(), await startApp()]
  const [, , listed, called] = await answersTo(CONVERSATIONS[0], closed)
  expect(listed.result.tools.map(({ name }) => name)).toEqual(['bridge_status'])
  expect(called.result.content[0].text).toMatch(/^unavailable: Drawbridge is not running/)
  app.core.gate.list = () => listed.result.tools
  app.core.gate.call = async () => called.result

  for (const conversation of CONVERSATIONS) {
    const real = JSON.stringify(await answersTo(conversation, app.paths))
    expect(await answersTo(conversation, closed)).toEqual(JSON.parse(real.replaceAll('"1.2.3"', '"unknown"')))
  }
})
