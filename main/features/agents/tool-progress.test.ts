import { expect, test } from 'vitest'
import { pageOf } from './reading.ts'
import { makeRun } from './run.fixture.ts'
import { toolProgress } from './tool-progress.ts'
import { Transcript } from './transcript.ts'

function report(transcript, key, ...progress) {
  transcript.put(key, { kind: 'tool', title: 'Runs a step', ...toolProgress(...progress) })
}

test("an agent's long command is kept whole, with the exit code of its failure", () => {
  const { transcript } = makeRun().run
  const command = `echo ${'word '.repeat(2000)}; exit 3`
  report(transcript, 'a', 'pending', { command })
  report(transcript, 'a', 'done', undefined, { metadata: { exit: 3 } })
  report(transcript, 'b', 'done', { command: 'true' }, { metadata: { exit: 0 } })
  report(transcript, 'c', 'done', { command: 'sleep 9' }, { metadata: { exit: null } })
  expect(pageOf(transcript.since(0), 0).text.split('\n')).toEqual([
    `[tool "${command}", failed: exit code 3]`,
    '[tool "true", done]',
    '[tool "sleep 9", failed: stopped before it finished]',
  ])
})

test.each([
  ['its turn ends', ({ execution }) => execution.setBusy(false)],
  ['its run ends', ({ run }) => run.end('stopped')],
  ['Drawbridge has crashed', ({ run }) => new Transcript(new Set(), run.transcript.since(0))],
])('a command does not stay running after %s', (_name, end) => {
  const made = makeRun()
  report(made.run.transcript, 'a', 'pending', { command: 'sleep 60' })
  const transcript = end(made) ?? made.run.transcript
  expect(transcript.since(0)[0]).toMatchObject({ status: 'failed', ending: 'stopped before it finished' })
})
