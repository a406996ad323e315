// Finds the sign-ins that the user already has. Looking runs no credential helper and shows no value.
import { join } from 'node:path'
import type { CredentialOffer } from '../../../preload/contract/credentials.ts'
import { readSmallFile } from '../../core/confinement/git-layout.ts'
import { realOrSame } from '../../core/confinement/places.ts'
import { abbreviateHome, folderOf } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { credentialSchema } from '../../model/credential.ts'
import { hostOfAddress } from '../../model/host-pattern.ts'
import { commandLineOf } from './form.ts'
import { type SignIn, signInsOfCargo, signInsOfGh, signInsOfNpm, signInsOfPip } from './sign-in-files.ts'

export interface Found extends CredentialOffer {
  signIn: SignIn
  /** For git's helper: the address by which it is asked for the user's name. */
  gitUrl?: string
}

type Core = Needs<'paths' | 'processes' | 'settings' | 'places'>

const PIP_FILES = ['.config/pip/pip.conf', '.pip/pip.conf', 'Library/Application Support/pip/pip.conf']
const GIT_STORES = ['.git-credentials', '.config/git/credentials']
const GIT_PATIENCE_MS = 10_000

export async function findOffers(core: Core): Promise<{ found: Found[]; problems: string[] }> {
  const { home } = core.paths
  const { SHELL = '/bin/sh', CARGO_HOME = join(home, '.cargo') } = await core.processes.environment()
  const problems: string[] = []
  const fromFile = (source: string, file: string, read: (text: string) => SignIn[]): Found[] => {
    const shown = abbreviateHome(file, home)
    try {
      const text = readSmallFile(file)
      if (text.includes('\0')) problems.push(`${shown} is not saved as UTF-8, so it was not read.`)
      const signIns = text && !text.includes('\0') ? read(text) : []
      if (signIns.some(({ value }) => value) && isReadByClients(core, file))
        problems.push(
          `${shown} holds a sign-in and is in an allowed folder, so clients can read it there. Once it is a credential, take it out of that file or allow a narrower folder.`,
        )
      return signIns.map((signIn) => ({ ...offerOf(source, signIn), how: originOf(source, signIn, shown) }))
    } catch {
      // The parser's own message would quote the line, and the token on it.
      problems.push(`${shown}, or the config beside it, is not valid TOML, so it was not read.`)
      return []
    }
  }
  const cargoConfig =
    readSmallFile(join(CARGO_HOME, 'config.toml')) || readSmallFile(join(CARGO_HOME, 'config'))
  const { GH_CONFIG_DIR, XDG_CONFIG_HOME } = await core.processes.userVariables([
    'GH_CONFIG_DIR',
    'XDG_CONFIG_HOME',
  ])
  const ghFolder = GH_CONFIG_DIR || join(XDG_CONFIG_HOME || join(home, '.config'), 'gh')
  const all = [
    ...fromFile('gh', join(ghFolder, 'hosts.yml'), signInsOfGh),
    ...(await fromGit(core)),
    ...fromFile('npm', join(home, '.npmrc'), (text) => signInsOfNpm(text, SHELL)),
    ...PIP_FILES.flatMap((name) => fromFile('pip', join(home, name), signInsOfPip)),
    ...['credentials.toml', 'credentials'].flatMap((name) =>
      fromFile('cargo', join(CARGO_HOME, name), (text) => signInsOfCargo(text, cargoConfig)),
    ),
  ]
  const covered = Object.values(core.settings.current.credentials).flatMap(({ hosts }) => hosts)
  const isNew = ({ id, hosts, signIn }: Found, index: number): boolean =>
    all.findIndex((other) => other.id === id) === index &&
    !hosts.every((host) => covered.includes(host)) &&
    credentialSchema.safeParse(signIn).success
  return { found: all.filter(isNew), problems }
}

/** Known credential stores stay hidden inside an allowed folder. pip.conf and a moved CARGO_HOME are not among them. */
function isReadByClients({ settings, places }: Core, file: string): boolean {
  const real = realOrSame(file)
  return (
    folderOf(real, settings.folders) !== undefined &&
    places.natureToReader(real, settings.folders) === 'plain'
  )
}

function originOf(source: string, { from, env }: SignIn, file: string): string {
  if (!from) return `Copies the value from ${file} into the keychain.`
  return source === 'npm' ? `Asks your login shell for $${env}.` : `Runs ${commandLineOf(from.command)}.`
}

function offerOf(source: string, signIn: SignIn): Omit<Found, 'how'> {
  return { id: `${source}-${signIn.hosts[0]}`, source, hosts: signIn.hosts, signIn }
}

/** A helper cannot list what it holds, so the hosts are those that git's settings, its store and the remotes name. */
async function fromGit({ paths, processes, settings }: Core): Promise<Found[]> {
  const listed = await processes
    .capture(['git', 'config', '--get-regexp', '^credential\\.'], {
      cwd: '/',
      signal: AbortSignal.timeout(GIT_PATIENCE_MS),
    })
    .then(
      ({ stdout }) => stdout.toString(),
      () => '',
    )
  if (!/^credential\.(\S+\.)?helper \S/m.test(listed)) return []
  const remotes = settings.folders.map(({ path }) => readSmallFile(join(path, '.git/config')))
  const addresses = [
    ...listed.matchAll(/^credential\.(https?:\/\/\S+)\.\w+ /gm),
    ...GIT_STORES.flatMap((name) => [
      ...readSmallFile(join(paths.home, name)).matchAll(/^\s*(https?:\/\/\S+)/gm),
    ]),
    ...remotes.flatMap((text) => [...text.matchAll(/^\s*url\s*=\s*"?(https:\/\/[^\s"]+)/gm)]),
  ]
  return addresses.flatMap(([, address = '']) => {
    // Git's store escapes the colon before a port.
    const host = hostOfAddress(address.replace(/%3a(?=\d+(\/|$))/i, ':'))
    if (!host) return []
    const gitUrl = `${address.split(':', 1)[0]}://${host}`
    const command = ['sh', '-c', `echo "url=$0" | git credential fill | sed -n "s/^password=//p"`, gitUrl]
    const how = "Asks git's credential helper, with git credential fill."
    return { ...offerOf('git', { hosts: [host], from: { command } }), how, gitUrl }
  })
}
