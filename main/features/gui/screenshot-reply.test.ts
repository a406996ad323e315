import { expect, test } from 'vitest'
import { newId } from '../../lib/ids.ts'
import { prefersFields, screenshotReply } from './screenshot-reply.ts'

const PICTURE = { png: Buffer.from('png'), width: 4, height: 3, isMasked: true }
const TOLD = { done: ['Every step was sent.'], lines: ['window'], notes: [], fields: { steps_done: 2 } }

test('agents that prefer fields are known by the names that they give, and by the names of their runs', () => {
  const agents = [
    'claude-code',
    'Claude Code',
    `claude ${newId('run')}`,
    'codex-mcp-client',
    'Codex',
    'opencode',
  ]
  expect([...agents, 'claude-ai', 'codexterity', 'my codex script'].filter(prefersFields)).toEqual(agents)
})

test('without fields, the text still tells all, and does not advise another call', () => {
  expect(screenshotReply(PICTURE, TOLD, false)).toEqual({
    content: [
      { type: 'text', text: "window\nEvery step was sent. 4x3 pixels. Grey parts are not the app's." },
      { type: 'image', mimeType: 'image/png', data: 'cG5n' },
    ],
  })
})

test('a screenshot that is too large is refused, and the refusal says that the steps were done', () => {
  const large = { ...PICTURE, png: Buffer.alloc((8 << 20) + 1) }
  expect(() => screenshotReply(large, TOLD, true)).toThrow(
    /^Every step was sent\. The screenshot is over 8 MB/,
  )
})
