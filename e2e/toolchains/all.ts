// Tries real toolchains in the real sandbox, each after the user has used it outside. Root runs it as `nobody`.
// Arguments name the cases to run, and BWRAP=PATH picks another bubblewrap, such as a distribution's older one.
import { chmodSync, chownSync, cpSync, mkdirSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { bubblewrap } from '../../main/core/confinement/bubblewrap.ts'
import { removeStore } from '../../main/core/confinement/stores.ts'
import { sandboxWorld } from '../../main/core/confinement/world.fixture.ts'
import { findPaths } from '../../main/core/host/paths.ts'
import { CASES } from './cases.ts'
import { servePackages, settingsFor } from './packages.ts'

const NOBODY = 65534
const TOKEN = 'the-token-of-the-user'
const checkout = join(import.meta.dirname, '../..')
const tools = join(checkout, '.cache/toolchains/bin')

const folder = mkdtempSync(join(tmpdir(), 'drawbridge-'))
const home = join(folder, 'home')
cpSync(join(checkout, 'dist/native'), join(folder, 'app/dist/native'), { recursive: true })
mkdirSync(home)
if (process.getuid() === 0) {
  chmodSync(folder, 0o755)
  for (const path of ['', 'home', 'app', 'app/dist', 'app/dist/native'])
    chownSync(join(folder, path), NOBODY, NOBODY)
  process.setgroups([])
  process.setgid(NOBODY)
  process.setuid(NOBODY)
}
process.env.PATH = `${tools}:/usr/bin:/bin`

const backend = bubblewrap(process.env.BWRAP ? [process.env.BWRAP] : undefined)
const world = sandboxWorld({ paths: findPaths(home, join(folder, 'app')), env: { PATH: '' }, backend })
world.write(
  '.profile',
  `export PNPM_HOME=~/.local/share/pnpm\nPATH=$PNPM_HOME:$PNPM_HOME/bin:~/.local/bin:~/go/bin:${tools}:$PATH\n`,
)
const registry = await servePackages(world)
for (const [name, text] of Object.entries(settingsFor(registry.url, TOKEN))) world.write(name, text)

/** Every file of the user's outside the projects. Not by ctime, which removing a project's hard link changes. */
const usersFiles = () =>
  world
    .user(`find . \\( -path ./code -o -ipath '*/*drawbridge' \\) -prune -o -printf '%p %T@ %s %m\\n'`, home)
    .split('\n')

async function step(what, command, order, printed = /^/) {
  const { code, output } = await world.run(`set -e\n${command}`, order)
  if (code !== 0 || !printed.test(output))
    throw new Error(`${what} ended with ${code}, and printed:\n${output.slice(-2500)}`)
}

async function tryCase(name, { outside, offline, online, afterwards }) {
  const project = world.folder(`code/${name.replace(' ', '-')}`)
  const asUser = { owner: 'user', cwd: project.path }
  const confined = (network) => ({ confinement: { folders: [project], network } })
  await step('The user', `git init -q; ${outside}`, asUser)
  const before = usersFiles()
  await step('The client, offline,', offline[0], confined('off'), offline[1])
  if (online) await step('The client, online,', online[0], confined('open'), online[1])
  await step('The search for tokens', `! grep -rlsI ${TOKEN} ~ /run/sandbox/config`, confined('off'), /^$/)
  await world.processes.stopOwner('client')
  const after = usersFiles()
  const changed = new Set(before).symmetricDifference(new Set(after))
  if (changed.size > 0) throw new Error(`The user's files changed:\n${[...changed].slice(0, 10).join('\n')}`)
  if (afterwards) await step('The user, afterwards,', afterwards, asUser)
}

const wanted = process.argv.slice(2)
for (const name of wanted.length > 0 ? wanted : Object.keys(CASES)) {
  await tryCase(name, CASES[name]).then(
    () => console.log(`ok      ${name}`),
    (error) => {
      console.log(`FAILED  ${name}: ${error.message}`)
      process.exitCode = 1
    },
  )
}
for (const { id, state, detail } of world.health.list())
  if (id === 'tool-layers' && state !== 'ok') {
    console.log(`FAILED  ${detail}`)
    process.exitCode = 1
  }
registry.close()
await world.close()
await removeStore(folder)
