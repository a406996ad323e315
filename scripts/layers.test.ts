import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'

const check = (cwd) =>
  spawnSync(process.execPath, [join(import.meta.dirname, 'layers.ts')], { cwd, env: {}, encoding: 'utf8' })

function checkFile(file, text) {
  const root = mkdtempSync(join(tmpdir(), 'layers-'))
  onTestFinished(() => rmSync(root, { recursive: true }))
  mkdirSync(dirname(join(root, file)), { recursive: true })
  writeFileSync(join(root, file), text)
  return check(root)
}

test('the source keeps to its layers', () => {
  expect(check(join(import.meta.dirname, '..'))).toMatchObject({ status: 0, stderr: '' })
})

test.each([
  ['main/model/a.ts', "import type { B } from '../lib/b.ts'", 'main/model may not import main/lib'],
  ['main/lib/a.ts', "import {\n  b,\n} from '../core/host/b.ts'", 'may not import main/core/host'],
  ['main/lib/a.ts', "import '../../preload/b.ts'", 'know the contract'],
  ['main/core/audit/a.ts', "export { b } from '../gate/b.ts'", 'may not import main/core/gate'],
  ['main/core/gate/a.ts', "import type { Needs } from '../needs.ts'", 'may not import main/core/needs.ts'],
  ['main/core/new/a.ts', "import '../../lib/b.ts'", 'Give main/core/new its place'],
  ['main/features/x/a.ts', "type B = import('../y/b.ts').B", 'may not import main/features/y'],
  ['main/features/x/a.ts', "await import('../../shells/y/b.ts')", 'may not import main/shells/y'],
  ['main/shells/x/a.ts', "import '../y/b.ts'", 'may not import main/shells/y'],
  ['preload/a.ts', "import type { B } from '../main/lib/b.ts'", 'main/model alone'],
  ['main/model/a.ts', "declare module '../lib/b.ts' {}", 'main/model may not import main/lib'],
  ['main/features/x/a.ts', "import './b.fixture.ts'", 'Only tests may import'],
  ['main/shells/desktop/a.ts', "import '../../../renderer/b.ts'", 'Main imports only'],
])('%s fails with %j', (file, text, reason) => {
  expect(checkFile(file, text)).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) })
})

test.each([
  ['main/core/gate/a.ts', "import '../audit/b.ts'"],
  ['main/features/x/deep/a.ts', "import '../y/b.ts'"],
  ['main/shells/x/a.ts', "import '../../features/y/b.ts'"],
  ['main/lib/a.test.ts', "import '../app.ts'"],
])('%s passes with %j', (file, text) => {
  expect(checkFile(file, text).status).toBe(0)
})
