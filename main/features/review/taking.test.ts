import { expect, onTestFinished, test, vi } from 'vitest'
import { Notices } from '../../core/health/notices.ts'
import { takeInTime, WAIT_MS } from './taking.ts'

function begin() {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const work = Promise.withResolvers()
  const parts = {
    audit: { note: vi.fn() },
    notices: new Notices(),
    paths: { home: '/h' },
    take: () => work.promise,
    markLate: vi.fn(),
  }
  const proceed = vi.fn()
  void takeInTime(parts, { id: 'c', folder: '/h/shop', client: 'Test' }).then(proceed)
  return { ...parts, work, proceed }
}

test('a slow checkpoint holds the client only so long, warns, and is marked as late', async () => {
  const { proceed, notices, work, markLate } = begin()
  await vi.advanceTimersByTimeAsync(WAIT_MS - 1)
  expect(proceed).not.toHaveBeenCalled()
  await vi.advanceTimersByTimeAsync(1)
  expect(proceed).toHaveBeenCalled()
  expect(notices.list()).toMatchObject([{ tone: 'warning', title: 'The checkpoint of ~/shop is late' }])
  work.resolve()
  await vi.advanceTimersByTimeAsync(0)
  expect(markLate).toHaveBeenCalledWith('c')
})

test('a failed checkpoint is shown and recorded with its cause', async () => {
  const { proceed, notices, work, audit } = begin()
  work.reject(new Error('The disk is full.'))
  await vi.advanceTimersByTimeAsync(WAIT_MS)
  expect(proceed).toHaveBeenCalled()
  expect(notices.list()).toMatchObject([
    { tone: 'failure', lines: ['The disk is full.', expect.any(String)] },
  ])
  expect(audit.note).toHaveBeenCalledWith(
    expect.objectContaining({ summary: 'There is no checkpoint of ~/shop' }),
  )
})
