import { expect, test } from 'vitest'
import { LogSources } from './log-sources.ts'
import { PageLog } from './page-log.ts'

const [SHOP, BANK] = ['https://shop.test', 'https://bank.test']

function shopWithFrame(url, origin) {
  const sources = new LogSources()
  const childFrames = [{ frame: { id: 'inner', parentId: 'top', url } }]
  sources.addTree('', { frame: { id: 'top', url: `${SHOP}/?code=1` }, childFrames })
  for (const [id, isDefault] of [
    [1, true],
    [2, false],
  ])
    sources.hear('', {
      method: 'Runtime.executionContextCreated',
      context: { id, origin, auxData: { frameId: 'inner', isDefault } },
    })
  return sources
}

test.each([
  ['about:blank', SHOP, [`${SHOP}/`]],
  ['about:blank', BANK, []],
  [`${BANK}/a`, BANK, [`${BANK}/a`, `${SHOP}/`]],
  [`${SHOP}/next`, BANK, []],
])('a message in %s from a script of %s rests on %j', (url, origin, expected) => {
  expect(shopWithFrame(url, origin).ofContext('', 1)).toEqual(expected)
})

test("another extension's script has no frame, and a message that names none rests on all that there were", () => {
  const sources = shopWithFrame(`${BANK}/a`, BANK)
  expect(sources.ofContext('', 2)).toEqual([])
  sources.hear('', {
    method: 'Page.frameNavigated',
    frame: { id: 'inner', parentId: 'top', url: `${SHOP}/b` },
  })
  expect(sources.ofSession('')).toContain(`${BANK}/a`)
})

test('a later grant shows nothing that was logged without one, and an ended grant hides what was logged under it', () => {
  const granted = new Set([SHOP])
  const log = new PageLog((url) => granted.has(url))
  log.add('log', 'Before', [BANK, SHOP])
  log.add('log', 'From nowhere', [])
  granted.add(BANK)
  log.add('log', 'During', [BANK, SHOP])
  expect(log.read().entries).toMatchObject([{ text: 'During' }])
  granted.delete(BANK)
  expect(log.read().entries).toEqual([])
  expect(log.countNew()).toEqual({ errors: 0, others: 0 })
})
