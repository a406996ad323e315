import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { dispatcherFor } from '../../../core/gate/user-commands.fixture.ts'
import { realCommands } from '../commands.fixture.ts'

const { call, folder, paths, view, close } = realCommands()
afterAll(close)

const exec = (command, more = {}, options = {}) => call('shell_exec', { command, ...more }, options)
const start = async (command) => (await call('job_start', { command })).job_id

test('stdout, stderr and the exit code are in the fields and in the text', async () => {
  const result = await exec('echo out; echo err >/dev/stderr; exit 3')
  expect(result).toMatchObject({ stdout: 'out\n', stderr: 'err\n', exit_code: 3, running: false })
  expect(result.text).toBe('out\n[stderr]\nerr\n[Failed with exit code 3.]')
  expect(result).not.toHaveProperty('job_id')
})

test('a short command is never listed for the window', async () => {
  const listed = () => view.attach(() => {}).state.jobs.length
  // On a loaded machine one may be slow enough to be listed, so it gets more tries.
  await expect
    .poll(async () => {
      const before = listed()
      await exec('true')
      return listed() - before
    })
    .toBe(0)
})

test('stdin arrives whole, and a command that ignores it does not wait', async () => {
  const stdin = 'é'.repeat(500_000)
  expect((await exec('wc -c </dev/stdin', { stdin })).stdout.trim()).toBe('1000000')
  expect((await exec('echo ok', { stdin })).stdout).toBe('ok\n')
})

test('a command means the same in argv and by descriptor, and sees no descriptor of ours', async () => {
  const script = `cat <<'END'\n  a \\ "b" $c 😀\nEND\nset -- x; echo $# \${BASH_VERSION:+bash}; { true <&3; } 2>/dev/null || echo closed`
  const expected = '  a \\ "b" $c 😀\n1 bash\nclosed\n'
  expect((await exec(script)).stdout).toBe(expected)
  expect((await exec(`${script} # ${'x'.repeat(200_000)}`)).stdout).toBe(expected)
  expect((await call('job_read', { job_id: await start(script), timeout_ms: 20_000 })).output).toBe(expected)
})

test("a job's text, and a command that holds a secret, are not in the shell's argv", async () => {
  const ownArgv = 'ps -ww -o args= -p $$; true'
  const job = await call('job_read', { job_id: await start(`: marker; ${ownArgv}`), timeout_ms: 20_000 })
  expect(job.output).toContain('bash')
  expect(job.output).not.toContain('marker')
  const { stdout } = await exec(`export API_TOKEN=hunter2hunter2; ${ownArgv}`)
  expect(stdout).toContain('bash')
  expect(stdout).not.toContain('hunter2')
})

test('no profile is read', async () => {
  for (const name of ['.bashrc', '.bash_profile', '.profile'])
    writeFileSync(join(paths.home, name), 'echo profile')
  expect((await exec('echo hi', { stdin: 'x' })).stdout).toBe('hi\n')
})

test('cwd may be relative or start with ~, and must be a folder', async () => {
  mkdirSync(join(folder, 'a b'))
  writeFileSync(join(folder, 'file'), '')
  for (const cwd of ['a b', '~/shop/a b/', './a b/../a b']) {
    expect((await exec('pwd', { cwd })).stdout).toBe(`${folder}/a b\n`)
  }
  await expect(exec('pwd', { cwd: 'file' })).rejects.toThrow(`${folder}/file is not a folder`)
  const policy = { access: 'full', folders: [], home: paths.home }
  await expect(exec('pwd', {}, { policy })).rejects.toThrow('No folder is allowed yet')
})

test('a command that outlasts timeout_ms, or the call, goes on as a job', async () => {
  const command = 'until [ -e go ]; do sleep 0.02; done; echo done'
  const early = await exec(command, { timeout_ms: 20 })
  const late = await exec(command, { timeout_ms: 600_000 }, { deadline: Date.now() + 600 })
  writeFileSync(join(folder, 'go'), '')
  for (const { job_id, cursor, running, exit_code } of [early, late]) {
    expect({ running, exit_code }).toEqual({ running: true, exit_code: null })
    const rest = await call('job_read', { job_id, cursor, timeout_ms: 20_000 })
    expect(rest).toMatchObject({ output: 'done\n', running: false, exit_code: 0 })
  }
})

test('pages add up to all of the output, and a negative cursor reads its end', async () => {
  const { job_id } = await exec('seq 1 100000')
  let [output, page] = ['', { cursor: 0, remaining_bytes: 1 }]
  while (page.remaining_bytes > 0) {
    page = await call('job_read', { job_id, cursor: page.cursor })
    output += page.output
  }
  expect(output).toBe(Array.from({ length: 100_000 }, (_, index) => `${index + 1}\n`).join(''))
  expect((await call('job_read', { job_id, cursor: -7 })).output).toBe('100000\n')
  await expect(call('job_read', { job_id, cursor: page.cursor + 1 })).rejects.toThrow('is past the')
})

test('output beyond the cap loses its middle, says so, and can still be searched to its end', async () => {
  const { job_id } = await exec('echo FIRST; yes 123456789 | head -c 80000000; echo LAST')
  expect((await call('job_read', { job_id })).output).toMatch(/^FIRST\n/)
  expect((await call('job_read', { job_id, cursor: 2_000_000 })).output).toMatch(
    /^\[… \d+ bytes left out …\]/,
  )
  expect(await call('job_read', { job_id, wait_for: 'LAST' })).toMatchObject({
    matched: true,
    output: expect.stringMatching(/^FIRST\n.*left out.*LAST\n$/s),
  })
})

test('wait_for finds a line that is coloured, or printed in pieces, and only past the cursor', async () => {
  const job_id = await start(
    String.raw`printf 'port \e[1m80'; sleep 0.1; printf '80\e[0m ready\n'; sleep 600`,
  )
  const found = await call('job_read', { job_id, wait_for: String.raw`^port \d{4} ready$` })
  expect(found).toMatchObject({ matched: true, running: true })
  const again = await call('job_read', { job_id, cursor: found.cursor, wait_for: 'ready', timeout_ms: 30 })
  expect(again).toMatchObject({ matched: false, output: '' })
  await call('job_kill', { job_id })
})

test('a wait ends when the job does', async () => {
  const job_id = await start('exit 2')
  const result = await call('job_read', { job_id, wait_for: 'never', timeout_ms: 600_000 })
  expect(result).toMatchObject({ matched: false, exit_code: 2 })
})

test('job_kill lets a job clean up, and ends one that will not', async () => {
  for (const [trap, output] of [
    ['echo bye; exit', /bye\n$/],
    ['', /up\n$/],
  ]) {
    const job_id = await start(`trap '${trap}' TERM; echo up; sleep 600 & wait`)
    await call('job_read', { job_id, wait_for: 'up' })
    expect(await call('job_kill', { job_id })).toMatchObject({ running: false })
    expect((await call('job_read', { job_id })).output).toMatch(output)
  }
})

test('the window is given the newest output of a flood, not all of it', async () => {
  const { job_id } = await exec('seq 1 200000')
  const { value } = await dispatcherFor(view)('job.follow', { id: job_id, cursor: 0 })
  expect(value).toMatchObject({ skipped: true, last: true, text: expect.stringMatching(/200000\n$/) })
  expect(value.text.length).toBeLessThan(64 * 1024)
})
