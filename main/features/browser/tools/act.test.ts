// Main's own rules for steps and logs, against an extension that does whatever it is told.
import { expect, test, vi } from 'vitest'
import { Signal } from '../../../lib/signal.ts'
import { Failure } from '../../../model/failure.ts'
import { PageReplies } from '../page-reply.ts'
import { actTool } from './act.ts'
import { logsTool } from './logs.ts'

const [SHOP, BANK] = ['https://shop.test/', 'https://bank.test/']
const [PASSWORD, NOTE, FOREIGN] = ['e1', 'e2', 'e3']

/** @param onStep May move the tab, and adds to the step's answer. */
function browser(onStep = (_tab) => ({})) {
  const tab = { url: SHOP }
  const taken = []
  const order = async (_client, name, { ref, step }) => {
    const element = ref && { url: ref === FOREIGN ? BANK : SHOP, label: ref, isSecret: ref === PASSWORD }
    if (name === 'locate') return { url: tab.url, element }
    taken.push(step.do)
    return { url: tab.url, title: '', frames: [], lines: [], notes: [], ...onStep(tab) }
  }
  const parts = {
    profiles: { find: () => ({ profile: { id: 'abcd', order }, tab: 1 }) },
    separate: { findTab: async () => null },
    pages: new PageReplies(),
    sites: {
      changed: new Signal(),
      scopeOf: () => ({ allow: [`${SHOP}*`], never: [] }),
      actionOn: (url) => ({ kind: 'site', url, patterns: [] }),
    },
  }
  const context = {
    client: { id: 'a' },
    decision: {},
    deadline: Number.POSITIVE_INFINITY,
    signal: new AbortController().signal,
    noteOutcome() {},
    permit: vi.fn(() => Promise.reject(new Failure('denied', 'The user said no.'))),
  }
  const act = actTool(parts)
  const plan = (steps) => act.plan({ tab_id: 'tab', steps }, context)
  const call = async (tool, input) => tool.run(await tool.plan({ tab_id: 'tab', ...input }, context), context)
  return { act, plan, taken, run: (steps) => call(act, { steps }), logs: () => call(logsTool(parts), {}) }
}

const click = (ref) => ({ action: 'click', ref })
const press = (text, ref = undefined) => ({ action: 'press', text, ref })
const fill = (ref, text) => ({ action: 'fill', ref, text })

test.each([
  ['goes to another site', { action: 'navigate', url: BANK }, () => ({})],
  ['is in a frame of another site', click(FOREIGN), () => ({})],
  ['drags into a frame of another site', { action: 'drag', ref: NOTE, to: FOREIGN }, () => ({})],
  ['finds the tab on another site', press('Enter'), (tab) => void (tab.url = BANK)],
])('a later step that %s asks, and a no ends the call', async (_what, step, onStep) => {
  const { run, taken } = browser(onStep)
  await expect(run([click(NOTE), step, click(NOTE)])).rejects.toThrow(/step 2 of 3 .* The user said no/)
  expect(taken).toEqual(['click'])
})

test('no step follows one that led out of the sites, or whose text has not come', async () => {
  for (const answer of [{ left: BANK, isDone: true }, { isFound: false }]) {
    const { run, taken } = browser(() => answer)
    await expect(run([click(NOTE), press('Enter')])).rejects.toThrow('Stopped at step')
    expect(taken).toEqual(['click'])
  }
})

test.each([
  [{ action: 'evaluate', text: 'document.cookie' }, 'No script runs'],
  [{ action: 'drag', ref: PASSWORD, to: NOTE }, 'cannot be dragged'],
])("%j in the user's browser is refused before any step is taken", async (step, refusal) => {
  await expect(browser().plan([click(NOTE), step])).rejects.toThrow(refusal)
})

test.each([
  ['a password', [fill(PASSWORD, '§')], false],
  ['a key in a password field', [press('§', PASSWORD)], false],
  ['keys after a click in one', [click(PASSWORD), press('a'), press('§')], false],
  ['a note after a password', [fill(PASSWORD, 'a'), fill(NOTE, '§')], true],
  ['a key in a note after a password', [fill(PASSWORD, 'a'), press('§', NOTE)], true],
  ['a key after a click elsewhere', [fill(PASSWORD, 'a'), click(NOTE), press('§')], true],
  ['a key after Tab', [press('Tab', PASSWORD), press('§')], true],
  ['a key after a hover over a password', [{ action: 'hover', ref: PASSWORD }, press('§')], true],
  ['a key before a password', [press('§'), fill(PASSWORD, 'a')], true],
])('a request and %s', async (_what, steps, isShown) => {
  const { act, plan } = browser()
  const planned = await plan(steps)
  expect(JSON.stringify([act.summary(planned), act.preview(planned)]).includes('§')).toBe(isShown)
  if (!isShown) expect(JSON.stringify(act.recorded(planned))).not.toContain('§')
})

test('a header that a page prints is blank in its log', async () => {
  const texts = ['{Cookie: "a=hush"}', 'set-cookie: a=hush; Path=/', '{"authorization":"hush"}']
  const entries = texts.map((text) => ({ kind: 'log', text, page: SHOP, times: 1, isNew: true }))
  const result = await browser(() => ({ log: { entries, dropped: 0 } })).logs()
  expect(result.structuredContent.entries).toHaveLength(3)
  expect(JSON.stringify(result)).not.toContain('hush')
})
