// A real git client and a real git server, with the judge between them as it stands for SSH.
import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { doNothing } from '../../lib/diagnostics.ts'
import { ByteReader } from '../../lib/git/byte-reader.ts'
import { readPacket } from '../../lib/git/packets.ts'
import type { UploadPack } from '../../lib/git/upload-pack.ts'
import type { PushFindings } from '../../model/push.ts'
import { type IncomingPush, PushJudge, type PushLimits } from './judge.ts'

/** The server's default branch is `main`, and `topic` is one commit ahead of it. The clone is on `topic`. */
export function makeRepositories({ format = 'sha1', limits = {} as Partial<PushLimits> } = {}) {
  const home = mkdtempSync(join(tmpdir(), 'pushes-'))
  onTestFinished(() => rmSync(home, { recursive: true, force: true }))
  const env = { HOME: home, PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' }
  writeFileSync(join(home, '.gitconfig'), '[user]\nname = Test User\nemail = user@example.com\n')
  const [server, clone, spools] = ['server.git', 'clone', 'spools'].map((name) => join(home, name)) as [
    string,
    string,
    string,
  ]
  const bytesOf = (args: string[], input: string | Buffer = '', cwd = clone) =>
    execFileSync('git', args, { cwd, env, input, stdio: 'pipe', maxBuffer: 1 << 28 })
  const git = (...args: string[]) => bytesOf(args).toString().trim()
  const commit = (subject: string) => {
    git('commit', '--allow-empty', '-m', subject)
    return git('rev-parse', 'HEAD')
  }
  mkdirSync(clone)
  git('init', '-b', 'main', `--object-format=${format}`)
  git('init', '--bare', '-b', 'main', `--object-format=${format}`, server)
  commit('Start')
  git('switch', '-c', 'topic')
  commit('Begin the topic')
  git('push', server, 'main', 'topic')

  const judge = new PushJudge(() => spools, limits)
  const signal = new AbortController().signal
  const openUploadPack = async (): Promise<UploadPack> => {
    const child = spawn('git', ['upload-pack', server], { env, stdio: ['pipe', 'pipe', 'ignore'] })
    child.stdin.on('error', doNothing)
    return {
      advertisement: child.stdout,
      ask: async (request) => {
        child.stdin.write(request)
        return child.stdout
      },
      close: () => void child.kill(),
    }
  }

  /** Runs `git push` through the judge. The push is refused if it has a concern. */
  async function push(args: string[], cwd = clone) {
    let findings: PushFindings | undefined
    const carried = Promise.withResolvers()
    const listener = createServer({ allowHalfOpen: true }, async (socket) => {
      socket.on('error', doNothing)
      await readPacket(new ByteReader(socket, { mostBytes: 1000, patienceMs: 10_000, signal }))
      socket.write(bytesOf(['receive-pack', '--advertise-refs', server]))
      const send: IncomingPush['send'] = async (found, body) => {
        findings = found
        if (found.concerns.length > 0) throw new Error('The user denied it.')
        socket.write(bytesOf(['receive-pack', '--stateless-rpc', server], await buffer(body)))
      }
      const outcome = await judge.carry({ owner: 'client', input: socket, signal, openUploadPack, send })
      socket.end(outcome.kind === 'refused' ? outcome.reply : '')
      carried.resolve(outcome)
    }).listen(0, '127.0.0.1')
    await once(listener, 'listening')
    const { port } = listener.address() as { port: number }
    const output = await new Promise<string>((resolve) =>
      execFile(
        'git',
        ['push', `git://127.0.0.1:${port}/server.git`, ...args],
        { cwd, env },
        (_error, _out, text) => resolve(text),
      ),
    )
    await carried.promise
    listener.close()
    return { output, concerns: findings?.concerns, lists: findings?.lists, contents: findings?.contents }
  }

  /** Hands the judge bytes that git itself would not send. Nothing reaches the server. */
  async function carry(chunks: Iterable<Buffer> | AsyncIterable<Buffer>, more: Partial<IncomingPush> = {}) {
    let sent: (PushFindings & { body: Buffer }) | undefined
    const send: IncomingPush['send'] = async (findings, body) => {
      sent = { ...findings, body: await buffer(body) }
    }
    const outcome = await judge.carry({
      owner: 'client',
      input: Readable.from(chunks),
      signal,
      openUploadPack,
      send,
      ...more,
    })
    return { outcome, sent }
  }

  const onServer = (...args: string[]) => git('-C', server, ...args)
  return { home, server, clone, spools, git, bytesOf, onServer, commit, push, carry }
}
