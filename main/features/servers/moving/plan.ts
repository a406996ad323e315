// Finds the servers in the clients' configs, and works out what moving them would change. It only reads.
import { constants } from 'node:fs'
import { access } from 'node:fs/promises'
import { isDeepStrictEqual } from 'node:util'
import { parse } from 'jsonc-parser'
import type { FoundServerView, MoveChoice, MovePreview } from '../../../../preload/contract/server-moves.ts'
import { redact } from '../../../core/audit/redact.ts'
import { type App, launches } from '../../../core/client-configs/apps.ts'
import { type ConfigFile, causeOf, diffOf, readConfig } from '../../../core/client-configs/config-file.ts'
import { type ListedServer, SERVER_NAME } from '../../../core/client-configs/format.ts'
import { abbreviateHome } from '../../../core/host/paths.ts'
import type { Needs } from '../../../core/needs.ts'
import { digest } from '../../../lib/digest.ts'
import { messageOf } from '../../../model/failure.ts'
import { MOST_SERVERS_PER_FILE } from '../declarations/config-files.ts'
import { broken } from '../declarations/declaration.ts'
import { passwordsAmong, variablesIn } from '../declarations/variables.ts'
import { type Drafts, secretsNamedBy } from '../editing/draft.ts'
import { formOf, type RawEntry } from '../editing/form.ts'
import { sandboxFitOf } from './sandbox-fit.ts'
import { type Translated, translate } from './translate.ts'

/** These keys hold tools back in the client, so moving such a server unasked would allow more. */
const TOOL_FILTER = /^(en|dis)abled_?tools$/i
const LONGEST_NAME = 20

export interface Arrival extends Pick<Translated, 'entry' | 'secrets'> {
  name: string
}

export interface Departure {
  app: App
  file: ConfigFile & { text: string }
  after: string
  places: string[][]
  /** Whether the client gets Drawbridge's entry too, without which it would lose these servers. */
  connects: boolean
}

export interface MovePlan {
  preview: MovePreview
  arrivals: Arrival[]
  departures: Departure[]
}

type Parts = Needs<'paths' | 'settings'> & { drafts: Drafts }
type Choices = Record<string, MoveChoice>

export class MovePlanner {
  readonly #parts: Parts
  readonly #choices: Choices
  readonly #servers: FoundServerView[] = []
  readonly #cautions: string[] = []
  readonly #arrivals: Arrival[] = []
  readonly #departures: Departure[] = []
  /** Of every server that was found, so that no diff shows one. */
  readonly #secrets: string[] = []

  constructor(parts: Parts, choices: Choices) {
    this.#parts = parts
    this.#choices = choices
  }

  async plan(apps: readonly App[]): Promise<MovePlan> {
    const { paths } = this.#parts
    for (const app of apps)
      await this.#visit(app).catch((error) =>
        this.#cautions.push(`${abbreviateHome(app.path, paths.home)} is left alone: ${causeOf(error)}.`),
      )
    const [arrivals, departures] = [this.#arrivals, this.#departures]
    const added = { mcpServers: Object.fromEntries(arrivals.map(({ name, entry }) => [name, entry])) }
    const diffs = departures.map(({ app, file, after }) => ({
      path: abbreviateHome(app.path, paths.home),
      diff: redact(diffOf(file.text, after), this.#secrets),
    }))
    if (arrivals.length > 0)
      diffs.unshift({
        path: 'Added to settings.json',
        diff: diffOf('', `${JSON.stringify(added, null, 2)}\n`),
      })
    // Not of the whole files: a running Claude Code saves other parts of its config all the time.
    const hash = digest([
      arrivals,
      departures.map(({ file, places, connects }) => [file.target, places, connects]),
    ])
    return {
      arrivals,
      departures,
      preview: { servers: this.#servers, cautions: this.#cautions, diffs, hash },
    }
  }

  async #visit(app: App): Promise<void> {
    const { target, text } = await readConfig(app.path)
    if (text === null) return
    const listed = app.format.serversIn(text).filter(({ place }) => place.at(-1) !== SERVER_NAME)
    if (listed.length === 0) return
    await access(target, constants.W_OK)
    const own = app.format.entryOf(text)
    // Tried first, so that a file that cannot take the entry gives up no server.
    let after = own === undefined ? app.format.withEntry(text, app.entry) : text
    if (own !== undefined && !launches(own, app))
      throw broken('its entry for Drawbridge is outdated or turned off. Update it on the Clients page first')
    const passwords = app.id === 'vscode' ? passwordsAmong(parse(text)?.inputs) : []
    const places: string[][] = []
    if (listed.length > MOST_SERVERS_PER_FILE)
      this.#cautions.push(`Only the first ${MOST_SERVERS_PER_FILE} servers of ${app.name} are shown.`)
    for (const server of listed.slice(0, MOST_SERVERS_PER_FILE)) {
      const view = blankView(app, server)
      this.#servers.push(view)
      try {
        const context = { app: app.id, home: this.#parts.paths.home, project: view.project, passwords }
        const arrival = await this.#consider(view, translate(server.value, context))
        if (!arrival) continue
        const rest = app.format.without(after, server.place)
        view.newName = this.#admit(arrival)
        after = rest
        places.push(server.place)
      } catch (error) {
        Object.assign(view, {
          choice: 'stay',
          obstacle: messageOf(error).replace(/^./, (first) => first.toUpperCase()),
        })
      }
    }
    if (places.length === 0) return
    this.#departures.push({ app, file: { target, text }, after, places, connects: own === undefined })
    this.#cautions.push(...(app.cautions ?? []))
  }

  /** Fills in the view. Null if the server stays. */
  async #consider(view: FoundServerView, { entry, secrets, leftOut }: Translated): Promise<Arrival | null> {
    const { drafts } = this.#parts
    this.#secrets.push(
      ...Object.values(secrets).flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]),
    )
    view.target = formOf(view.name, entry).target.slice(0, 1000)
    const declared = drafts.declare(view.newName, entry)
    const { needsUnconfined, fault } = await sandboxFitOf(declared, drafts, this.#parts)
    const hasFilter = leftOut.some((key) => TOOL_FILTER.test(key))
    const uses = [...secretsNamedBy(declared)]
    const lifted = (...kinds: string[]): string[] =>
      uses.filter(([name, use]) => name in secrets && kinds.includes(use)).map(([name]) => name)
    const note = (words: string, names: string[]): string[] =>
      names.length > 0 ? [`${words}: ${names.join(', ')}.`] : []
    view.needsUnconfined = needsUnconfined
    view.notes = [
      ...(fault ? [`It would not start. ${fault}`] : []),
      ...(hasFilter ? ['The client holds some of its tools back. After a move, turn those off here.'] : []),
      ...note('Into the keychain', lifted('request')),
      ...note('Into the keychain, and still passed in its environment', lifted('environment')),
      ...note('Into the keychain, and still shown in the process list', lifted('argument')),
      ...note('You may have to enter', [
        ...uses.map(([name]) => name).filter((name) => !(name in secrets)),
        ...new Set(variablesIn(JSON.stringify(entry))),
      ]),
      ...note('Not carried over', leftOut),
      ...(view.project ? ['It will no longer be offered only while you work in its project.'] : []),
    ]
    view.choice = this.#choices[view.key] ?? (needsUnconfined || fault || hasFilter ? 'stay' : 'move')
    if (view.choice === 'stay') return null
    const isUnconfined = view.choice === 'unconfined' && 'command' in entry
    const { folders: _folders, ...unbounded } = entry
    return { name: view.newName, entry: isUnconfined ? { ...unbounded, confined: false } : entry, secrets }
  }

  /** Gives its name. A server that several clients declare alike is hosted once. */
  #admit(arrival: Arrival): string {
    const termsOf = ({ entry, secrets }: Arrival): [RawEntry, unknown] => [entry, secrets]
    const twin = this.#arrivals.find((other) => isDeepStrictEqual(termsOf(other), termsOf(arrival)))
    if (twin) return twin.name
    const taken = [
      ...Object.keys(this.#parts.settings.current.mcpServers),
      ...this.#arrivals.map(({ name }) => name),
    ]
    if (taken.length >= MOST_SERVERS_PER_FILE)
      throw broken(`settings.json holds at most ${MOST_SERVERS_PER_FILE} servers.`)
    let { name } = arrival
    for (let count = 2; taken.includes(name); count++)
      name = `${arrival.name.slice(0, LONGEST_NAME - 3)}-${count}`
    this.#arrivals.push({ ...arrival, name })
    return name
  }
}

function blankView(app: App, { place }: ListedServer): FoundServerView {
  const name = place.at(-1) ?? ''
  const lastPart = name.slice(name.lastIndexOf('/') + 1)
  return {
    key: JSON.stringify([app.id, ...place]),
    name,
    newName:
      lastPart
        .replace(/[^\w-]+/g, '-')
        .replace(/^[_-]+/, '')
        .slice(0, LONGEST_NAME) || 'server',
    app: app.name,
    project: place.length > 2 ? (place[1] ?? null) : null,
    target: '',
    choice: 'stay',
    obstacle: null,
    needsUnconfined: null,
    notes: [],
  }
}
