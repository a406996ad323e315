import { Notices } from '../../core/health/notices.ts'
import { Requests } from '../../core/requests/requests.ts'
import { Run } from './run.ts'

/** A run with real requests and notices, and an audit log that is a list. */
export function makeRun() {
  const events = []
  const audit = { note: (entry) => events.push(entry), record: (entry) => events.push(entry) }
  const core = {
    audit,
    notices: new Notices(),
    requests: new Requests(audit, true),
    paths: { home: '/home/user' },
    keychain: { secrets: new Set() },
  }
  const run = new Run(core, {
    id: 'run_1',
    agent: 'opencode',
    title: '',
    starter: { kind: 'user' },
    folder: '/home/user/shop',
    branch: null,
    setup: { kind: 'attached', port: 1, hasPassword: true },
    sessionId: null,
    startedAt: 0,
    ended: null,
  })
  return {
    core,
    events,
    run,
    execution: run.begin(),
    texts: () => run.transcript.since(0).map(({ text }) => text),
  }
}
