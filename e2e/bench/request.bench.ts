// From a call that needs approval to the frame that shows its request, with the window open.
import assert from 'node:assert/strict'
import { median } from './support/measure.ts'

const ROUNDS = 21

/** Runs in the page. A task queued from an animation frame runs once that frame is painted. */
function awaitCard() {
  window.shownAt = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector('article')?.textContent.includes('echo round')) return
      observer.disconnect()
      requestAnimationFrame(() => setTimeout(() => resolve(Date.now())))
    })
    observer.observe(document.body, { childList: true, subtree: true })
  })
}

export default async function (stage) {
  const drawbridge = stage.machine()
  await drawbridge.start()
  const ours = await stage.connect(drawbridge)
  const times = []
  for (let round = 0; round < ROUNDS; round++) {
    await drawbridge.page.evaluate(awaitCard)
    const calledAt = Date.now()
    const denied = assert.rejects(ours.call('shell_exec', { command: `echo round ${round}` }), /denied/)
    times.push((await drawbridge.page.evaluate(() => window.shownAt)) - calledAt)
    await stage.answer(drawbridge, 'deny')
    await denied
    await drawbridge.requests().waitFor({ state: 'detached' })
  }
  stage.report.add({ work: 'A request, from the call to the screen', ours: median(times), atMost: 100 })
  stage.report.add({ work: `The slowest of ${ROUNDS} requests`, ours: Math.max(...times), atMost: 100 })
}
