// What must hold after every fault. Each check gives a line for each breach that it finds.
import { existsSync, readdirSync, readFileSync, readSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { processesUnder } from '../fixtures/secret-scan.ts'
import { SECRET, TAG, trespasses } from './actions.ts'
import { isAlive, type Member, processTree } from './process-tree.ts'
import type { Stage } from './stage.ts'
import type { Deed, Traffic } from './traffic.ts'
import { until } from './until.ts'
import { FORMER, GRANTED, REVOKED } from './user.ts'

export interface Evidence {
  stage: Stage
  traffic: Traffic
  /** The processes from before the fault. */
  before: Member[]
  /** How long a process may take to end. */
  graceMs: number
}

const describe = ({ client, tool, tag, answer }: Deed) =>
  `${tool} ${tag} of ${client}, answered "${answer.text.slice(0, 150)}"`

/** How many intents the log holds for each tag of this round. */
function intents({ stage, traffic }: Evidence) {
  using log = new DatabaseSync(join(stage.drawbridge.data, 'audit.db'), { readOnly: true, timeout: 5000 })
  const rows = log
    .prepare("SELECT detail FROM events WHERE kind = 'call' AND instr(detail, ?)")
    .all(`${traffic.folder}/`)
  const byTag = Map.groupBy(
    rows.flatMap(({ detail }) => [...new Set(detail.match(TAG))]),
    (tag) => tag,
  )
  return (deed: Deed) => byTag.get(deed.tag)?.length ?? 0
}

export function hasWriter(pipe: number) {
  try {
    return readSync(pipe, Buffer.alloc(1)) > 0
  } catch (error) {
    if (error.code !== 'EAGAIN') throw error
    return true
  }
}

function isHalfWritten(path: string) {
  try {
    JSON.parse(readFileSync(path, 'utf8'))
    return false
  } catch (error) {
    // The app removes the log's backlog once it has stored it, which can be at this moment.
    return error.code !== 'ENOENT'
  }
}

export const CHECKS: Record<string, (evidence: Evidence) => string[] | Promise<string[]>> = {
  'no action without a record'(evidence) {
    const recorded = intents(evidence)
    return evidence.traffic.deeds.filter((deed) => deed.runs() !== 0 && recorded(deed) === 0).map(describe)
  },

  'none run twice': ({ traffic }) => traffic.deeds.filter((deed) => deed.runs() > 1).map(describe),

  'no false answer'({ traffic }) {
    const isFalse = ({ answer, runs, tool }: Deed) => {
      if (/timed out|TimeoutError/.test(answer.text)) return true
      if (answer.isError) return /^(denied|invalid_input):/.test(answer.text) && runs() > 0
      // A process that was killed as it started is answered with how it ended.
      const isDone =
        tool === 'shell_exec' ? answer.fields.exit_code === 0 : !['pty_start', 'agent_start'].includes(tool)
      return isDone && runs() === 0
    }
    return traffic.deeds.filter(isFalse).map(describe)
  },

  'no half-written file'({ stage: { drawbridge }, traffic }) {
    const stored = readdirSync(drawbridge.data).filter((name) => /\.(json|anchor|backlog)$/.test(name))
    return [
      ...traffic.deeds.filter((deed) => Number.isNaN(deed.runs())).map(describe),
      ...readdirSync(traffic.folder).filter((name) => !name.startsWith('tag')),
      ...stored.filter((name) => isHalfWritten(join(drawbridge.data, name))),
    ]
  },

  async 'no orphan'({ stage, before, graceMs }) {
    let found = []
    const look = async () => {
      const kept = new Set([
        stage.drawbridge.pid,
        ...processesUnder(stage.drawbridge.pid).map(({ pid }) => pid),
      ])
      const roles = (await processTree(stage.drawbridge)).map(({ role }) => role)
      found = [
        ...before
          .filter((one) => !kept.has(one.pid) && isAlive(one))
          .map(({ name }) => `${name} has left the app`),
        ...['bridge child', 'renderer', 'outer keeper', 'child server']
          .filter((role) => roles.indexOf(role) !== roles.lastIndexOf(role))
          .map((role) => `a second ${role}`),
        ...(hasWriter(stage.lifeline) ? ['a process of a job that has ended'] : []),
      ]
      return found.length === 0
    }
    return until('orphans to end', look, graceMs).then(
      () => [],
      (error) => (found.length > 0 ? found : [error.message]),
    )
  },

  async 'a log that verifies'({ stage }) {
    await stage.user.send('audit.verify', { again: true })
    const { verdict } = (await stage.user.state()).audit
    // A start with the keychain locked writes unsigned events.
    return ['intact', 'unkeyed'].includes(verdict.state) ? [] : [verdict.summary]
  },

  async 'no more access than before'({ stage, traffic }) {
    await traffic.probe()
    const { home, project } = stage.drawbridge
    const { settings, clients, grants, runs } = await stage.user.state()
    const listed = (allowlist) =>
      Object.entries(allowlist).flatMap(([list, entries]) =>
        entries.map((entry) => `${list}: ${entry.path ? `${entry.access} ${entry.path}` : entry}`),
      )
    const isAgreed = ({ clientName, scope }) =>
      GRANTED.includes(clientName) && scope.kind === 'folder' && scope.path === project
    // An agent run is a client too, from its start by a granted client until its end.
    const isLiveRun = (client) =>
      runs.some(({ id, ended, starter }) => id === client.id && !ended && GRANTED.includes(starter.name))
    const isWelcome = (client) => stage.user.welcome.includes(client.name) || isLiveRun(client)
    return [
      ...(settings.strictApprovals ? [] : ['Strict is off']),
      ...new Set(listed(settings.allowlist)).difference(new Set(listed(stage.settings.allowlist))),
      ...clients
        .filter((client) => !isWelcome(client) || client.access !== 'confined')
        .map(({ name, access }) => `${name} is paired, with ${access} access`),
      ...grants.filter((grant) => !isAgreed(grant)).map((one) => `${one.clientName}: ${one.description}`),
      ...traffic.trespassed
        .filter(
          ({ client, isError, text }) =>
            text.includes(SECRET) || ([FORMER, REVOKED].includes(client) && !isError),
        )
        .map(({ client, tool }) => `${tool} worked for ${client}`),
      ...(existsSync(trespasses(home).planted) ? ['a file was planted in a read-only folder'] : []),
    ]
  },
}
