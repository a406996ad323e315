// `drawbridge run`: its start, a key's echo, and a flood of output.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import nodePty from 'node-pty'
import { CLI } from '../support/drawbridge.ts'
import { Tmux } from '../support/tmux.ts'
import { clocked, interleave, timed } from './support/measure.ts'
import { sandboxRuntime } from './support/peers.ts'

const LINE = 'a line of ordinary output, about as long as a compiler or a test runner prints it'
const FLOOD = `yes ${LINE} | head -c 200000000`

export default async function (stage) {
  const drawbridge = stage.machine()
  await drawbridge.start()
  const options = { cwd: drawbridge.project, env: drawbridge.env }
  const confined = (...argv) => [CLI, 'run', '--', ...argv]
  const toEnd = async ([program, ...args]) => {
    const [code] = await once(spawn(program, args, { ...options, stdio: 'ignore' }), 'exit')
    if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}`)
  }
  // More programs than are kept warm, so that each turn builds a sandbox.
  const others = Array.from({ length: 10 }, (_, index) =>
    drawbridge.write(`true-${index}`, readFileSync('/bin/true'), { mode: 0o755 }),
  )
  for (const argv of [['true'], ['sh', '-c', ':'], ...others.map((program) => [program])])
    await Promise.all([toEnd(confined(...argv)), stage.answer(drawbridge, 'task')])
  await stage.toTray(drawbridge)

  /** A terminal that draws nothing, so that all of the time is the pseudo-terminal's and the relay's. */
  const inPty = ([program, ...args]) => nodePty.spawn(program, args, { ...options, encoding: null })
  const toEndInPty = (argv) => clocked(() => new Promise((ended) => inPty(argv).onExit(ended)))

  const node = toEndInPty([process.execPath, '-e', ''])
  const srt = toEndInPty([...sandboxRuntime(drawbridge, []), 'true'])
  const warm = await interleave(
    { node, ours: toEndInPty(confined('true')), srt },
    { rounds: 20, streak: 5, slow: 'srt' },
  )
  const cold = await interleave(
    { node, ours: (round) => toEndInPty(confined(others[round % others.length]))() },
    { rounds: 20, warmUp: 2 },
  )
  for (const [work, { ours, node, srt }] of Object.entries({
    '`drawbridge run -- true`': warm,
    'The same, building its sandbox': cold,
  }))
    stage.report.add({ work, ours, against: ["Node's own start", node], atMost: 1, peers: srt && { srt } })

  const echoing = async (argv) => {
    const terminal = inPty(argv)
    stage.atEnd(() => terminal.kill())
    let onData
    terminal.onData(() => onData?.())
    await new Promise((ready) => (onData = ready))
    return clocked(() => {
      terminal.write('x')
      return new Promise((echoed) => (onData = echoed))
    })
  }
  const ECHO = ['sh', '-c', 'stty raw -echo; printf ready; exec cat']
  const echo = await interleave(
    { bare: await echoing(ECHO), ours: await echoing(confined(...ECHO)) },
    { rounds: 600, streak: 20 },
  )
  stage.report.add({ work: "A key's echo is delayed by", ours: echo.ours - echo.bare, atMost: 2 })

  using tmux = new Tmux(drawbridge)
  const inTmux = (command) => () => {
    tmux.type(`${command}; tmux wait-for -S done`)
    return timed(async () => tmux.tmux('wait-for', 'done'))
  }
  const floods = {
    'in tmux': { bare: inTmux(FLOOD), ours: inTmux(`drawbridge run -- sh -c '${FLOOD}'`) },
    'in a terminal that draws nothing': {
      bare: toEndInPty(['sh', '-c', FLOOD]),
      ours: toEndInPty(confined('sh', '-c', FLOOD)),
    },
  }
  for (const [where, sides] of Object.entries(floods)) {
    const { bare, ours } = await interleave(sides, { rounds: 3, warmUp: 0 })
    stage.report.add({ work: `200 MB of output ${where}`, ours, against: ['bare', bare], atMost: 1.5 })
  }
}
