// `node e2e/upgrade/record.ts COMMIT` builds that commit, uses it, and writes what it stored and what it
// accepted to releases/COMMIT/, where upgrade.spec.ts finds them.
import { execFileSync } from 'node:child_process'
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { startDesktop } from '../support/desktop.ts'
import { ROOT } from '../support/drawbridge.ts'
import { recordData } from './record-data.ts'
import { HOME, RELEASES, readKeychain, serveIssues, takeHome } from './stage.ts'
import { everyGroupOn, readSurface } from './surface.ts'

const KEPT = ['.drawbridge', '.cache/drawbridge/runs', '.cursor', 'shop', 'notes', 'manuals']
/** Undo records, checkpoints, sign-ins and events all lapse with age, so the release runs in the year 2100. */
const LATER_CLOCK = `{
  const ahead = ${Date.UTC(2100, 0) - Date.now()}, { now } = Date
  Date.now = () => now() + ahead
  globalThis.Date = new Proxy(Date, { construct: (Real, args) => new Real(...(args.length ? args : [Date.now()])) })
}`

const commit = process.argv[2]
if (!/^[0-9a-f]{7,40}$/.test(commit ?? '')) throw new Error('Usage: node e2e/upgrade/record.ts COMMIT')
const run = (program, args, options = {}) => execFileSync(program, args, { maxBuffer: 2 ** 30, ...options })

/** The path is fixed because it ends up in a client's config. The build is kept for the next recording. */
function buildRelease() {
  const folder = `/tmp/drawbridge-release-${commit}`
  if (existsSync(join(folder, 'dist/ready'))) return folder
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(folder, { mode: 0o700 })
  run('tar', ['-x'], { cwd: folder, input: run('git', ['archive', commit], { cwd: ROOT }) })
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'))
  run(process.execPath, ['scripts/build.ts'], { cwd: folder })
  for (const bundle of globSync(join(folder, 'dist/*.cjs')))
    writeFileSync(bundle, `"use strict";${LATER_CLOCK}\n${readFileSync(bundle, 'utf8')}`)
  writeFileSync(join(folder, 'dist/ready'), '')
  return folder
}

const release = buildRelease()
const { Drawbridge, CLI } = await import(join(release, 'e2e/support/drawbridge.ts'))
const { Chromium } = await import(join(release, 'e2e/fixtures/chromium.ts'))

async function recordHome(desktop) {
  const drawbridge = new Drawbridge(desktop.env)
  await takeHome(drawbridge)
  const issues = await serveIssues()
  try {
    const data = await recordData(drawbridge, CLI)
    const options = ['--owner=0', '--group=0', '--numeric-owner', '--exclude=.drawbridge/run']
    const archive = run('tar', ['-c', ...options, ...KEPT], { cwd: HOME })
    return { archive, data: { ...data, keychain: readKeychain(drawbridge.env) } }
  } finally {
    await Promise.all([issues.close(), drawbridge.dispose()])
  }
}

async function recordSurface(desktop) {
  const drawbridge = new Drawbridge(desktop.env)
  const chromium = new Chromium(drawbridge)
  try {
    const mcp = await drawbridge.start(await everyGroupOn())
    await drawbridge.send('browser.setHost', { folder: chromium.folder, isInstalled: true })
    chromium.start('about:blank')
    await drawbridge.answer('Pair', 'browser profile')
    return await readSurface(drawbridge, mcp)
  } finally {
    await chromium.stop()
    await drawbridge.dispose()
  }
}

function save(name, content) {
  for (const path of [ROOT, homedir(), dirname(process.execPath)])
    if (!path.startsWith('/usr/') && content.includes(`${path}/`))
      throw new Error(`${name} would hold ${path}.`)
  mkdirSync(join(RELEASES, commit), { recursive: true })
  writeFileSync(join(RELEASES, commit, name), name.endsWith('.gz') ? gzipSync(content) : content)
}

const desktop = await startDesktop()
try {
  const { archive, data } = await recordHome(desktop)
  save('home.tar.gz', archive)
  save('data.json', `${JSON.stringify(data, null, 2)}\n`)
  save('surface.json', `${JSON.stringify(await recordSurface(desktop))}\n`)
} finally {
  await desktop.stop()
}
