// What the git guard adds to a command, in a repository of 2,000 files. Both sides run in one sandbox.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { interleave, timed } from './support/measure.ts'

const REPEATS = 10
const WORK = {
  '`git status`': '$git status',
  '`git commit`': '$git commit -q --allow-empty -m x',
  '`git switch` there and back': '$git switch -q other; $git switch -q main',
}

export default async function (stage) {
  for (const hidden of ['.env', '.env*']) {
    const machine = stage.machine()
    machine.write(join(machine.home, '.gitconfig'), '[user]\nname = Test User\nemail = user@example.com\n')
    for (let index = 0; index < 2000; index++) machine.write(`src/${index % 40}/${index}.ts`, `${index}`)
    const history = `git init -q; git checkout -qB main; touch .env.example; git add -A; git commit -qm first; git branch other
      echo x > src/0/0.ts; git commit -qam second; touch .env`
    execFileSync('sh', ['-ec', history], {
      cwd: machine.project,
      env: { HOME: machine.home, PATH: process.env.PATH },
    })
    const folders = [{ path: machine.project, access: 'write', hide: [hidden] }]
    await machine.start({ strictApprovals: false, allowlist: { folders } })
    await stage.toTray(machine)
    const client = await stage.connect(machine)

    for (const [name, work] of Object.entries(WORK)) {
      const side = (git) => async () => {
        const command = `set -e; git=${git}; for round in $(seq ${REPEATS}); do ${work}; done > /dev/null`
        const run = async () => {
          const { exit_code, stderr } = (await client.call('shell_exec', { command })).structuredContent
          assert.equal(exit_code, 0, stderr)
        }
        return (await timed(run)) / REPEATS
      }
      const { ours, plain } = await interleave(
        { ours: side('git'), plain: side('/run/sandbox/system-git/git') },
        { rounds: 7 },
      )
      const tracked = hidden === '.env' ? '' : ', with a hidden file tracked'
      stage.report.add({ work: name + tracked, ours, against: ['git without the guard', plain] })
    }
  }
}
