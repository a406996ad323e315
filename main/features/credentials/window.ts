// Main's side of the Credentials page.
import { isDeepStrictEqual } from 'node:util'
import type { CredentialView } from '../../../preload/contract/credentials.ts'
import type { Needs } from '../../core/needs.ts'
import { allOf, setValue } from '../../core/settings/edits.ts'
import { IN_WINDOW } from '../../core/window/view.ts'
import { logged } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import { type Credential, credentialNamed, credentialSchema, placeholderOf } from '../../model/credential.ts'
import { Failure } from '../../model/failure.ts'
import { commandLineOf, credentialFrom } from './form.ts'
import { findOffers } from './offers.ts'
import { tryCredential } from './trial.ts'
import type { Uses } from './uses.ts'
import { checkedValue, NoValue, type Values } from './values.ts'

type Core = Needs<'paths' | 'processes' | 'settings' | 'places' | 'view' | 'clients' | 'policies'>

export function serveCredentials(core: Core, values: Values, uses: Uses): void {
  const { view, settings, clients, policies, processes } = core
  const stored = new Signal()
  let lacking = new Set<string>()
  const named = (name: string): Credential | undefined => credentialNamed(settings.current.credentials, name)
  const existing = (name: string): Credential => {
    const credential = named(name)
    if (credential) return credential
    throw new Failure('not_found', `There is no credential ${name} any more.`)
  }

  async function lookInKeychain(): Promise<void> {
    const missing = new Set<string>()
    for (const [name, { from }] of Object.entries(settings.current.credentials))
      if (!from && !(await values.isStored(name))) missing.add(name)
    lacking = missing
    stored.emit()
  }
  const refresh = (): void => void lookInKeychain().catch(logged('Looking for credentials in the keychain'))
  settings.changed.on(refresh)
  refresh()

  /** Key by key, so that comments and unknown keys stay. */
  async function save(name: string, credential: Credential, value: string | undefined): Promise<void> {
    const earlier = named(name)
    const edits = credentialSchema
      .keyof()
      .options.filter((key) => !isDeepStrictEqual(earlier?.[key], credential[key]))
      .map((key) => setValue(['credentials', name, key], credential[key]))
    settings.edit(allOf(edits), IN_WINDOW)
    if (credential.from) await values.delete(name)
    else if (value) await values.store(name, value)
    await lookInKeychain()
  }

  view.slice(
    'credentials',
    () =>
      Object.entries(settings.current.credentials).map(
        ([name, { from, ...rest }]): CredentialView => ({
          ...rest,
          name,
          placeholder: placeholderOf(name, rest),
          command: from ? commandLineOf(from.command) : null,
          lacksValue: !from && lacking.has(name),
          uses: uses.of(name),
        }),
      ),
    [settings.changed, uses.changed, stored],
  )
  view.slice(
    'clientsWithoutCredentials',
    () =>
      clients
        .list()
        .filter((client) => client.pairedAt !== null && ['local', 'remote'].includes(client.origin.kind))
        .filter((client) => client.access === 'confined' && policies.of(client).connections === 'open')
        .map(({ name }) => name),
    [clients.changed],
  )

  view.handle('credential.offers', async () => {
    const { found, problems } = await findOffers(core)
    return { offers: found.map(({ id, source, hosts, how }) => ({ id, source, hosts, how })), problems }
  })
  view.plan('credential.adopt', async ({ id }) => {
    const offer = (await findOffers(core)).found.find((each) => each.id === id)
    if (!offer) throw new Failure('not_found', 'That sign-in has gone, or its host has a credential now.')
    const { value, ...credential } = offer.signIn
    const wanted = id.replace(/[^\w.-]+/g, '-').slice(0, 60)
    let name = wanted
    for (let number = 2; named(name); number++) name = `${wanted}-${number}`
    const checked = value && checkedValue(value)
    return {
      summary: `Took the credential ${name} from ${offer.source}`,
      async run() {
        const username = offer.gitUrl ? await values.gitUserAt(offer.gitUrl) : credential.username
        await save(name, { ...credential, username }, checked)
      },
    }
  })
  view.plan('credential.save', (form) => {
    const { name, isNew } = form
    if (isNew && named(name)) throw new Failure('conflict', `There is a credential ${name} already.`)
    const earlier = isNew ? undefined : existing(name)
    const credential = credentialFrom(form, earlier)
    const needsValue = !credential.from && (form.value !== '' || !earlier || earlier.from !== undefined)
    const value = needsValue ? checkedValue(form.value) : undefined
    return { summary: `Saved the credential ${name}`, run: () => save(name, credential, value) }
  })
  view.plan('credential.setValue', ({ name, value }) => {
    const credential = existing(name)
    if (credential.from) throw new Failure('conflict', `The value of ${name} comes from a command.`)
    const checked = checkedValue(value)
    return { summary: `Set the value of the credential ${name}`, run: () => save(name, credential, checked) }
  })
  view.plan('credential.test', ({ name }) => {
    const credential = existing(name)
    return {
      summary: `Tested the credential ${name}`,
      async run() {
        values.expire(name, 0)
        try {
          return await tryCredential(
            credential,
            await values.of(name, credential),
            await processes.companyNetwork(),
          )
        } catch (error) {
          if (!(error instanceof NoValue)) throw error
          return { verdict: 'failed', lines: [error.forUser] }
        }
      },
    }
  })
  view.plan('credential.remove', ({ name }) =>
    named(name)
      ? {
          summary: `Removed the credential ${name}`,
          async run() {
            uses.forget(name)
            try {
              settings.set(['credentials', name], undefined, IN_WINDOW)
            } finally {
              await values.delete(name)
            }
          },
        }
      : null,
  )
}
