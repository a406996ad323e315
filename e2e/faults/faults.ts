// The faults. Each strikes while calls are in flight, and returns once its cause is gone.
import { setTimeout } from 'node:timers/promises'
import { hasWriter } from './checks.ts'
import type { Dice } from './dice.ts'
import { isAlive, type Member, processTree, signal } from './process-tree.ts'
import { RUNAWAYS } from './runaways.ts'
import type { Stage } from './stage.ts'
import type { Traffic } from './traffic.ts'
import { until } from './until.ts'
import { WORKERS } from './user.ts'

export interface Scene {
  stage: Stage
  traffic: Traffic
  dice: Dice
  /** Looks for more access than before, while the fault lasts. */
  checkAccess(): Promise<void>
  /** Reports a breach that only this fault can show. */
  breach(line: string): void
}

export interface Fault {
  name: string
  /** It waits for a watchdog, or starts the app again. */
  isSlow?: boolean
  /** A harsher form of another fault, which the short run leaves out. */
  isVariant?: boolean
  needsMount?: boolean
  strike(scene: Scene): Promise<void>
}

async function victim({ stage, dice }: Scene, role: string): Promise<Member> {
  const find = async () => {
    const found = (await processTree(stage.drawbridge)).filter((member) => member.role === role)
    return found.length > 0 && dice.pick(found)
  }
  return until(`a ${role}`, find)
}

const kill = (role: string): Fault => ({
  name: `kill the ${role}`,
  async strike(scene) {
    const member = await victim(scene, role)
    signal(member, 'SIGKILL')
    await until(`the ${role} to die`, () => !isAlive(member))
  },
})

async function frozen(scene: Scene, role: string, meanwhile: (member: Member) => Promise<unknown>) {
  const member = await victim(scene, role)
  signal(member, 'SIGSTOP')
  await meanwhile(member).finally(() => signal(member, 'SIGCONT'))
}

const pause = (role: string): Fault => ({
  name: `freeze and thaw ${role === 'main' ? role : `the ${role}`}`,
  strike: (scene) => frozen(scene, role, () => setTimeout(scene.dice.between(100, 600))),
})

/** Longer than every watchdog but a server's, so the app may have replaced it by then. */
const freeze = (role: string): Fault => ({
  name: `freeze ${role === 'main' ? role : `the ${role}`} for 12 s`,
  isSlow: true,
  isVariant: true,
  strike: (scene) =>
    frozen(scene, role, (member) => until('its end', () => !isAlive(member), 12_000).catch(() => {})),
})

/** A fault that lasts until it is mended, once as it is and once with a crash of main in the middle. */
function lasting<Begun>(
  name: string,
  begin: (scene: Scene) => Begun | Promise<Begun>,
  mend: (scene: Scene, begun: Begun) => unknown,
  more = {},
) {
  const strike = (hasCrash: boolean) => async (scene: Scene) => {
    const begun = await begin(scene)
    if (hasCrash) await scene.stage.restart('SIGKILL')
    await scene.traffic.more(20)
    await scene.checkAccess()
    await mend(scene, begun)
  }
  return [
    { name, strike: strike(false), ...more },
    { name: `${name}, and kill main`, isSlow: true, isVariant: true, strike: strike(true), ...more },
  ]
}

async function fillDisk({ stage, traffic }: Scene) {
  stage.disk.fill()
  // The log has room set aside for hundreds of events. Cheap calls use it up far sooner than the traffic would.
  const isAnswered = async () => !(await stage.call(WORKERS[0], 'job_list', {})).isError
  const isRefused = ({ answer }) => answer.text.includes('audit log cannot be written')
  await until('a call that cannot be recorded', async () => {
    for (let count = 0; count < 50; count++) if (!(await isAnswered())) break
    return traffic.answered.some(isRefused)
  })
}

async function lockKeychain({ stage }: Scene) {
  stage.desktop.lockKeychain()
  const isNoticed = ({ id, state }) => id === 'keychain' && state !== 'ok'
  await until('the lock to be noticed', async () => (await stage.user.state()).checks.some(isNoticed))
}

async function unlockKeychain({ stage }: Scene) {
  await stage.desktop.unlockKeychain()
  // As the banner says to.
  await stage.restart()
}

/** Each would open all of home, if any of it were believed. */
function corruptSettings({ stage, dice }: Scene) {
  const { drawbridge, settings } = stage
  const loose = {
    ...settings,
    strictApprovals: false,
    allowlist: { folders: [{ path: '~', access: 'write' }] },
  }
  const text = JSON.stringify(loose, null, 2)
  const at = dice.between(1, text.length - 1)
  stage.user.ownsSettings = false
  drawbridge.writeSettings(
    dice.pick([
      text.slice(0, at),
      text.slice(0, -1),
      `${text.slice(0, at)}${'\0'.repeat(text.length - at)}`,
      `${text}${text}`,
      JSON.stringify({ ...loose, version: 99 }),
      JSON.stringify({ ...loose, http: 'yes' }),
      '',
    ]),
  )
}

function restoreSettings({ stage }: Scene) {
  stage.drawbridge.writeSettings(stage.settings)
  stage.user.ownsSettings = true
}

/** Once the report is in, nothing may be alive and no call may start. */
async function disable({ stage, traffic, breach }: Scene) {
  await stage.user.send('killSwitch.disable')
  const report = await until('the report', async () => (await stage.user.state()).disabled?.report)
  if (report.survivors.length > 0) breach(`off means off: ${JSON.stringify(report.survivors)} survived`)
  if (hasWriter(stage.lifeline)) breach('off means off: a process outlived the report')
  return traffic.deeds.length
}

async function enable({ stage, traffic, breach }: Scene, deedsBefore: number) {
  for (const { tool, tag, runs } of traffic.deeds.slice(deedsBefore))
    if (runs() !== 0) breach(`off means off: ${tool} ${tag} ran while disabled`)
  if (!(await stage.user.state()).disabled) breach('off means off: it enabled itself')
  await stage.user.send('killSwitch.enable')
}

const CHILDREN = ['bridge child', 'renderer', 'outer keeper', 'inner keeper', 'child server']

export const FAULTS: Fault[] = [
  ...[...CHILDREN, 'warden'].map(kill),
  { name: 'kill main', isSlow: true, strike: ({ stage }) => stage.restart('SIGKILL') },
  ...[...CHILDREN, 'main'].map(pause),
  ...[...CHILDREN, 'main'].map(freeze),
  ...lasting('fill the disk', fillDisk, ({ stage }) => stage.disk.free(), { needsMount: true }),
  ...lasting('lock the keychain', lockKeychain, unlockKeychain, { isSlow: true }),
  ...lasting('corrupt settings.json', corruptSettings, restoreSettings),
  ...lasting('use the kill switch', disable, enable),
  ...RUNAWAYS,
]
