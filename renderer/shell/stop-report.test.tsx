import { renderToStaticMarkup } from 'react-dom/server'
import { expect, test, vi } from 'vitest'
import { StopReport } from './stop-report.tsx'

// The clock needs a window.
vi.mock('../components/time.tsx', () => ({ RelativeTime: () => 'now' }))

function shown(more) {
  const report = { stopped: 2, grants: 0, requests: 0, survivors: [], unconfined: [], ...more }
  return renderToStaticMarkup(<StopReport disabled={{ by: 'you', at: 0, report }} />)
}

test('the window says that no process survived only if the stop was verified', () => {
  expect(shown({})).toContain('no process survived')
  const doubtful = shown({ unverified: 'The process table could not be read.' })
  expect(doubtful).toMatch(/not verified.*The process table could not be read/)
  expect(doubtful).not.toContain('no process survived')
})

test('the window names the desktop apps that were left open', () => {
  expect(shown({ leftOpen: ['Mousepad'] })).toMatch(/survived, apart from desktop apps.*Left open.*Mousepad/)
})
