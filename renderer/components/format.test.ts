import { expect, test } from 'vitest'
import { formatCountdown, shortenHome } from './format.ts'

test('a countdown rounds up and never goes below zero', () => {
  expect([599_001, 500, -4000, 14_340_000].map(formatCountdown)).toEqual([
    '10:00',
    '0:01',
    '0:00',
    '3 h 59 min',
  ])
})

test('only a path that is inside the home folder is shortened', () => {
  const text = 'Read /home/a.b/x, /home/a.bc/y, /mnt/home/a.b/z, /home/aXb/w'
  expect(shortenHome(text, '/home/a.b')).toBe('Read ~/x, /home/a.bc/y, /mnt/home/a.b/z, /home/aXb/w')
})
