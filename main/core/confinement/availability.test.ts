import { execFile } from 'node:child_process'
import {
  chmodSync,
  chownSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect, onTestFinished } from 'vitest'
import { checkConfinement } from '../sandboxes/check.ts'
import { bubblewrap } from './bubblewrap.ts'
import { test } from './sandbox.fixture.ts'
import { proveDecoyHidden } from './seatbelt.ts'
import { sandboxWorld } from './world.fixture.ts'

const NOBODY = 65534

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'drawbridge-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

describe.runIf(process.platform === 'linux')('confinement', () => {
  test.for([
    ['bubblewrap is missing', null, /apt-get install bubblewrap/],
    // The real bubblewrap, in a user namespace of its own that may have no other below it.
    [
      'user namespaces are off',
      `exec unshare -Ur sh -c 'echo 0 > /proc/sys/user/max_user_namespaces; exec bwrap "$@"' sh "$@"`,
      /sysctl/,
    ],
    [
      'AppArmor restricts them',
      'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1',
      /AppArmor/,
    ],
  ])('fails with the cause and the mend when %s, and runs nothing', async ([, script, mend]) => {
    const program = join(scratch(), 'bwrap')
    if (script) writeFileSync(program, `#!/bin/sh\n${script}`, { mode: 0o755 })
    const world = sandboxWorld({ backend: bubblewrap([program]) })
    onTestFinished(() => world.close())
    await world.tried
    expect(world.health.list()).toMatchObject([
      { id: 'confinement', state: 'failed', mend: expect.stringMatching(mend) },
    ])
    await expect(world.inside('touch ran')).rejects.toMatchObject({
      code: 'unavailable',
      message: expect.stringMatching(mend),
    })
    expect(existsSync(join(world.shop.path, 'ran'))).toBe(false)
    expect((await world.run('echo unconfined')).output).toBe('unconfined\n')
  })

  test('is checked without a running app, also while Drawbridge is disabled', async ({ world }) => {
    writeFileSync(world.paths.latch, '')
    expect(await checkConfinement(world.paths)).toMatchObject({
      state: expect.stringMatching(/ok|warning/),
      detail: expect.stringContaining('Landlock'),
    })
  })

  test('with a mount that cannot be made fails alone', async ({ world }) => {
    await world.tried
    const mounts = [{ source: join(world.home, 'missing'), target: '/run/missing', access: 'read' }]
    await expect(world.inside('true', { mounts })).rejects.toThrow(/missing/)
    expect(world.health.list().map(({ state }) => state)).not.toContain('failed')
  })

  test("is refused by the decoy self-test unless it hides another process's arguments", async ({ world }) => {
    const prove = (...confine) =>
      proveDecoyHidden(world.processes, join(world.paths.native, 'keeper'), confine)
    await expect(prove('env')).rejects.toThrow(/lets a command read/)
    await expect(prove('false')).rejects.toThrow(/could not run/)
    await prove('bwrap', '--unshare-user', '--unshare-pid', '--ro-bind', '/', '/', '--proc', '/proc')
  })

  // For anyone else, every other test is this one.
  test.runIf(process.getuid() === 0)('holds for an ordinary user', async () => {
    const folder = scratch()
    chmodSync(folder, 0o755)
    cpSync(join(import.meta.dirname, '../../../dist/native'), join(folder, 'app/dist/native'), {
      recursive: true,
    })
    mkdirSync(join(folder, 'home'))
    chownSync(join(folder, 'home'), NOBODY, NOBODY)
    const script = join(import.meta.dirname, 'ordinary-user.fixture.ts')
    const { stdout } = await promisify(execFile)(process.execPath, [script, folder, String(NOBODY)], {
      env: { PATH: '/usr/bin:/bin' },
    })
    expect(JSON.parse(stdout)).toEqual({
      processCap: '32\n',
      forked: expect.toSatisfy((count) => count >= 8 && count < 32),
      user: `${NOBODY}\n`,
      commit: 'Test User\n',
      home: expect.stringMatching(/No such file/),
      beside: expect.stringMatching(/Read-only/),
      hidden: expect.stringMatching(/Permission denied/),
      lockedHidden: expect.stringMatching(/No such file/),
      lockedHooks: expect.stringMatching(/Read-only/),
      replacedConfig: 'c\nd\nc\n',
      keeper: expect.stringMatching(/Permission denied/),
      unconfinedKeeper: expect.stringMatching(/Permission denied/),
      stdout: 'out\n',
      survivors: [],
      escapees: 'gone',
    })
  })
})
