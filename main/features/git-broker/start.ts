// Git over SSH and signing for confined commands. The user's own ssh, ssh-keygen and gpg run outside the sandbox,
// so no key and no agent's socket enters it.
import { mkdirSync, realpathSync, rmSync } from 'node:fs'
import type { Socket } from 'node:net'
import { join } from 'node:path'
import { makePrivateFolder } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { descriptorOf } from '../../core/network/passing.ts'
import { loadDescriptors } from '../../lib/descriptors.ts'
import { expected } from '../../lib/diagnostics.ts'
import { WorkerLink } from '../../lib/worker-link.ts'
import { Failure, messageOf, toFailure } from '../../model/failure.ts'
import { openChannel } from './channel.ts'
import type { BrokerMain, BrokerThread, Printed } from './messages.ts'
import { type Caller, Session, type SessionParts } from './session.ts'
import { Signer } from './signer.ts'
import { SshConnection } from './ssh-connection.ts'
import { UserSetup } from './user-setup.ts'

type Parts = SessionParts & Needs<'paths' | 'settings' | 'places' | 'processes' | 'attachments' | 'onQuit'>

/** Enough for a parallel fetch of submodules. */
const MOST_SESSIONS_PER_OWNER = 32
/** A grant's timer can fire a moment before the clock has reached its expiry. */
const EXPIRY_SLACK_MS = 1000

interface Open {
  session: Session
  ssh?: { connection: SshConnection; ended: Promise<Printed> }
}

export function startGitBroker(core: Parts): void {
  const { paths, processes, clients, grants } = core
  const channels = emptyFolder(paths.cache, 'broker')
  const scratch = emptyFolder(paths.data, 'broker')
  const system = loadDescriptors(paths.native)
  const setup = new UserSetup(core, scratch)
  const signer = new Signer(processes, setup)
  const sessions = new Map<number, Open>()
  let lastId = 0

  function find(id: number): Open {
    const open = sessions.get(id)
    if (!open) throw new Failure('unavailable', 'The request has ended.')
    open.session.signal.throwIfAborted()
    return open
  }

  function sshOf(id: number): NonNullable<Open['ssh']> {
    const { ssh } = find(id)
    if (!ssh) throw new Failure('unavailable', 'The request has no connection.')
    return ssh
  }

  const local: BrokerMain = {
    sign: (id, request) => signer.sign(find(id).session, request),
    verify: (id, signature, bytes) => signer.verify(find(id).session, signature, bytes),
    async connect(id, request) {
      const open = find(id)
      const connection = await SshConnection.decide({ ...core, setup, system }, open.session, request)
      const isVersion2 = request.isVersion2 && request.service === 'git-upload-pack'
      const { pipes, ended } = await connection.start(request.service, isVersion2)
      open.ssh = { connection, ended }
      return pipes
    },
    connectForJudge: async (id) => (await sshOf(id).connection.start('git-upload-pack', false)).pipes,
    permitPush: (id, findings) => sshOf(id).connection.permitPush(findings),
    awaitSsh: (id) => sshOf(id).ended,
  }
  const thread = new WorkerLink<BrokerThread>(join(paths.dist, 'git-broker.cjs'), {
    local,
    workerData: { spools: scratch },
  })

  async function serve(caller: Caller, socket: Socket): Promise<void> {
    const others = [...sessions.values()].filter(({ session }) => session.caller.owner === caller.owner)
    const descriptor = others.length < MOST_SESSIONS_PER_OWNER ? system.duplicate(descriptorOf(socket)) : -1
    socket.destroy()
    if (descriptor < 0) return
    const id = ++lastId
    const session = new Session(core, caller)
    sessions.set(id, { session })
    const end = await thread
      .call('serve', id, descriptor, caller.owner)
      .catch((error: unknown) => ({ code: 1, refusal: messageOf(error), sent: 0, received: 0 }))
    sessions.delete(id)
    session.end(end)
  }

  /** Stops each session for which `check` throws. Main kills the programs itself, whatever the thread is doing. */
  function cutUnless(check: (session: Session) => void): void {
    for (const [id, { session }] of sessions) {
      try {
        if (!session.signal.aborted) check(session)
      } catch (error) {
        thread.call('cut', id, messageOf(error)).catch(expected('A thread that has ended carries nothing'))
        session.stop(toFailure(error))
      }
    }
  }

  core.attachments.add(async (owner, { network }) => {
    if (!clients.get(owner)) return null
    const caller = { owner, network }
    return openChannel(paths, channels, (socket) => void serve(caller, socket))
  })
  for (const change of [core.settings.changed, clients.changed, core.killSwitch.changed])
    change.on(() => cutUnless((session) => session.assertStillAllowed()))
  grants.ended.on(({ id, expiresAt }) => {
    if (Date.now() < expiresAt - EXPIRY_SLACK_MS) cutUnless((session) => session.assertStillAllowed(id))
  })
  core.onQuit(() => thread.close())
}

/** Makes the folder anew, without what an earlier start has left, and gives its real path. */
function emptyFolder(parent: string, name: string): string {
  makePrivateFolder(parent)
  const folder = join(realpathSync(parent), name)
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(folder, { mode: 0o700 })
  return folder
}
