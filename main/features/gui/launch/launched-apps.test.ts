import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, onTestFinished, test } from 'vitest'
import { LaunchedApps } from './launched-apps.ts'

async function startedBy(script) {
  const child = spawn('/bin/sh', ['-c', script], { detached: true, stdio: 'ignore', env: {} })
  await once(child, 'exit')
  return -child.pid
}

test('an app that has gone to the background is named each time, and one that has ended is not', async () => {
  const launched = new LaunchedApps()
  const group = await startedBy('/bin/sleep 600 &')
  onTestFinished(() => void process.kill(group, 'SIGKILL'))
  launched.add('Painter', group)
  launched.add('Closed', await startedBy('exit'))
  expect([launched.stillOpen(), launched.stillOpen()]).toEqual([['Painter'], ['Painter']])
})
