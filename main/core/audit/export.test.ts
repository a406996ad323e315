import { expect, test } from 'vitest'
import { alice, scratchHome } from './audit.fixture.ts'

test('JSON Lines holds every event in order, with nothing that a terminal would obey', async () => {
  const home = scratchHome()
  await home.run(600)
  const { recorder } = await home.start()
  const summary = 'a\nb\u001b[2J\u009b\u202e'
  recorder.record({ kind: 'call', client: alice, summary, detail: { plan: { kind: 'own' } } })

  const { code, out } = await home.cli('export')
  const events = out
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
  expect(code).toBe(0)
  expect(events.map(({ id }) => id)).toEqual(Array.from({ length: 601 }, (_, index) => index + 1))
  expect(events.at(-1)).toMatchObject({
    version: 1,
    summary,
    client_name: 'Claude',
    detail: { plan: { kind: 'own' } },
  })
  expect(out).not.toMatch(/[^\P{Cc}\n]|\u202e/u)
})

test.each([
  ['=1+1', `"'=1+1"`],
  ['@SUM(A1)', `"'@SUM(A1)"`],
  ['  -2+3', `"'  -2+3"`],
  ['\t+1', `"'\t+1"`],
  ['\r=1', '"\\u000d=1"'],
  ['a",=1;b\nc', '"a"",=1;b\nc"'],
])('CSV keeps %j as text', async (summary, cell) => {
  const home = scratchHome()
  const { recorder } = await home.start()
  recorder.record({ kind: 'call', summary })
  const [header, row] = (await home.cli('export --csv')).out.split('\r\n')
  expect(header).toMatch(/^version,id,at,kind,client_id,client_name,tool,summary,/)
  expect(row).toContain(`"call",,,,${cell},`)
})

test('an unknown option gets the usage, and a missing log exports nothing', async () => {
  const home = scratchHome()
  expect(await home.cli('export --xml')).toMatchObject({
    code: 2,
    out: '',
    err: expect.stringContaining('Usage'),
  })
  expect(await home.cli('export')).toMatchObject({ code: 0, out: '' })
})
