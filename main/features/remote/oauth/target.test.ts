import { expect, test } from 'vitest'
import { judgeTarget, nameWarnings } from './target.ts'

test.each([
  ['https://chatgpt.com/connector_platform_oauth_redirect', 'known', 'chatgpt.com'],
  ['https://chatgpt.com/connector/oauth/Ab_1', 'known', 'chatgpt.com'],
  ['https://claude.ai/api/mcp/auth_callback', 'known', 'claude.ai'],
  ['https://claude.com/api/mcp/auth_callback', 'known', 'claude.com'],
  ['https://insiders.vscode.dev/redirect', 'known', 'insiders.vscode.dev'],
  ['cursor://anysphere.cursor-mcp/oauth/callback', 'known', 'cursor://anysphere.cursor-mcp'],
  ['https://mine.example/back', 'allowlisted', 'mine.example'],
  ['http://localhost:5000/mine', 'allowlisted', 'localhost:5000'],
  ['http://127.0.0.1:33418/', 'local', '127.0.0.1:33418'],
  ['https://claude.ai/api/mcp/auth_callback/../../../share', 'unknown', 'claude.ai'],
  ['https://claude.ai/api/mcp/auth_callback?next=x', 'unknown', 'claude.ai'],
  ['https://mine.example/back/more', 'unknown', 'mine.example'],
  ['app://localhost/back', 'unknown', 'app://localhost'],
])('%s is %s', (uri, standing, host) => {
  const target = judgeTarget(uri, ['https://mine.example/back', 'http://localhost/mine', 'not a URL'])
  expect(target).toMatchObject({ standing, host, disguises: [] })
  expect(target.warning !== null).toBe(standing === 'local' || standing === 'unknown')
})

test.each([
  ['https://\u0441laude.ai/', 'U+0441'],
  ['https://xn--laude-0ye.ai/', 'U+0441'],
  ['https://c1aude.ai/', 'resembles claude.ai'],
  ['https://chatgpt.com.example.net/', 'resembles chatgpt.com'],
])('the disguise of %s is named', (uri, told) => {
  const target = judgeTarget(uri, [])
  expect(target.disguises.join()).toContain(told)
  expect(target.uri).toMatch(/^[!-~]+$/)
})

test('a name is remarked on only where a word mixes scripts', () => {
  expect(nameWarnings('Ch\u0430tGPT').join()).toContain('U+0430')
  expect(['Café', 'Помощник MCP', '助手'].flatMap(nameWarnings)).toEqual([])
})
