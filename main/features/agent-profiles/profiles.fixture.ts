// The real core and the real profiles in a scratch home, with no sandbox: a test plays the run in its private home.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { HeldChanges } from '../../core/confinement/held/held-changes.ts'
import { SHOP, startGate } from '../../core/gate/gate.fixture.ts'
import { startAgentProfiles } from './start.ts'

export function write(file, value) {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, typeof value === 'string' ? value : JSON.stringify(value))
  return file
}

export const read = (file) => readFileSync(file, 'utf8')

export function startProfiles(agentProfiles = {}) {
  const keychain = { secrets: new Set(), conceal() {} }
  const core = startGate({ file: { ...SHOP, agentProfiles }, keychain })
  core.heldChanges = new HeldChanges(core.paths.data, core.notices)
  core.places.natureToReader = (path) => (path.includes('/.ssh/') ? 'credentials' : 'plain')
  core.processes.companyNetwork = async () => ({})
  const profiles = startAgentProfiles(core)
  const home = (name) => join(core.paths.home, name)
  const find = (program, env = {}, folder = core.shop) =>
    profiles.find({ argv: [program, 'typed'], executable: `/opt/${program}`, folder, env })
  let runs = 0

  async function start(program, env = {}) {
    const id = `run_${++runs}`
    const { needs, setUp } = await find(program, env)
    const setup = await setUp({ client: { id }, relay: { command: '/run/relay', args: [] } })
    const inside = (name) => {
      const { source, target } = setup.mounts.find(({ target }) => home(name).startsWith(target))
      return source + home(name).slice(target.length)
    }
    const loans = () =>
      Object.keys(core.lentCredentials.of(id)).map((name) => core.lentCredentials.find(id, name))
    return { ...setup, needs, inside, loans }
  }
  return { ...core, profiles, home, find, start }
}
