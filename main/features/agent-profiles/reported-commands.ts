// The commands that agents say they ran, read from what they write in their private homes. A run can write anything
// there, so these go to the Activity page as the agent's own account, and never to the audit log.
import { join } from 'node:path'
import type { AgentAccount } from '../../../preload/contract/agent-accounts.ts'
import { spellCommand } from '../../../preload/spell-command.ts'
import { cleanText } from '../../core/audit/redact.ts'
import type { Needs } from '../../core/needs.ts'
import { logged } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import type { AgentProfile } from '../../model/agent-profile.ts'
import { matches, parseLine, textAt, valueAt } from './documents.ts'
import { listConversations } from './home/conversations.ts'
import { fileAt, readPart } from './home/disk.ts'

const LOOK_EVERY_MS = 1000
const MOST = { accounts: 10, commands: 100, chars: 500, files: 1000, bytesAtOnce: 4 << 20, depth: 8 }

type Spec = NonNullable<AgentProfile['commands']>
type About = Pick<AgentAccount, 'agent' | 'folder'>

interface Following {
  runs: number
  look(): void
  timer: NodeJS.Timeout
}

export class ReportedCommands {
  readonly changed = new Signal()
  readonly #core: Needs<'keychain'>
  /** By the folder that is read, oldest first. */
  readonly #accounts = new Map<string, AgentAccount>()
  readonly #following = new Map<string, Following>()

  constructor(core: Needs<'keychain'>) {
    this.#core = core
  }

  list(): AgentAccount[] {
    return [...this.#accounts.values()].reverse()
  }

  /** Follows what is added from now on. An agent's runs in one folder share their files, and so one account. */
  follow(top: string, spec: Spec, about: About): () => void {
    const following = this.#following.get(top) ?? this.#start(top, spec, about)
    following.runs++
    return () => {
      following.look()
      if (--following.runs > 0) return
      clearInterval(following.timer)
      this.#following.delete(top)
    }
  }

  #start(top: string, spec: Spec, about: About): Following {
    const sizes = (): [string, number][] =>
      listConversations(top)
        .slice(-MOST.files)
        .map((name) => [name, Number(fileAt(join(top, name))?.size ?? 0)])
    const offsets = new Map(sizes())
    const seen = new Set<string>()
    const read = (): string[] => {
      let allowance = MOST.bytesAtOnce
      return sizes().flatMap(([name, size]) => {
        const from = offsets.get(name) ?? 0
        if (size <= from || allowance <= 0) return []
        const bytes = readPart(join(top, name), from, MOST.bytesAtOnce)
        // A line that fills the whole buffer is passed over.
        const end = bytes.lastIndexOf('\n') + 1 || (bytes.length === MOST.bytesAtOnce ? bytes.length : 0)
        offsets.set(name, from + end)
        allowance -= bytes.length
        return bytes
          .toString('utf8', 0, end)
          .split('\n')
          .flatMap((line) => commandsIn(parseLine(line), spec, seen))
      })
    }
    const look = (): void => {
      try {
        this.#add(top, about, read())
      } catch (error) {
        logged("Reading an agent's transcript")(error)
      }
    }
    const following = { runs: 0, look, timer: setInterval(look, LOOK_EVERY_MS).unref() }
    this.#following.set(top, following)
    return following
  }

  #add(top: string, about: About, texts: readonly string[]): void {
    if (texts.length === 0) return
    const earlier = this.#accounts.get(top)?.commands ?? []
    const added = texts.slice(-MOST.commands).map((text, index) => ({
      number: (earlier.at(-1)?.number ?? 0) + index + 1,
      text: cleanText(text, MOST.chars, this.#core.keychain.secrets),
      at: Date.now(),
    }))
    this.#accounts.delete(top)
    this.#accounts.set(top, { ...about, commands: [...earlier, ...added].slice(-MOST.commands) })
    for (const key of [...this.#accounts.keys()].slice(0, -MOST.accounts)) this.#accounts.delete(key)
    this.changed.emit()
  }
}

/** @param seen The ids of calls that were listed already, since some agents write a call again when it ends. */
function commandsIn(value: unknown, spec: Spec, seen: Set<string>, depth = 0): string[] {
  if (typeof value !== 'object' || value === null || depth > MOST.depth) return []
  if (!matches(value, spec.when))
    return Object.values(value).flatMap((inner) => commandsIn(inner, spec, seen, depth + 1))
  const id = textAt(value, 'id')?.slice(0, 100)
  if (id && seen.has(id)) return []
  if (seen.size > MOST.files) seen.clear()
  if (id) seen.add(id)
  const command = valueAt(value, spec.at.split('/'))
  if (!Array.isArray(command)) return typeof command === 'string' ? [command] : []
  const words = command.map(String)
  return [words.length === 3 && /^-l?c$/.test(words[1] ?? '') ? (words[2] ?? '') : spellCommand(words)]
}
