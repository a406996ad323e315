// macOS, on osascript and screencapture. Untested.
import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import type { Paths } from '../../../core/host/paths.ts'
import type { Processes } from '../../../core/processes/processes.ts'
import { type AppWindow, type Backend, REFUSALS, type Refusal } from '../backend.ts'
import { TREE_LIMITS } from '../elements/element.ts'
import type { Chord } from '../keys.ts'
import { roleOf } from '../roles.ts'
import { ELEMENTS_SCRIPT } from './elements-script.ts'
import { outputOf } from './output-of.ts'
import { SCRIPT } from './script.ts'
import { treeOf } from './tree.ts'

const ANSWER_WITHIN_MS = 30_000
const SETTINGS = 'Ask the user to allow it in System Settings, Privacy & Security'
const REASONS: Record<string, string> = {
  ...REFUSALS,
  accessibility: `macOS has not let Drawbridge read or use other apps. ${SETTINGS}, Accessibility.`,
  notTaken: 'The app did not let that element take the step.',
  screenRecording: `macOS has not let Drawbridge see the screen. ${SETTINGS}, Screen Recording.`,
}

const FLAGS = { shift: 1 << 17, ctrl: 1 << 18, alt: 1 << 19, meta: 1 << 20 }
/** The US keys in the order of their virtual key codes. */
const CHARACTERS = "asdfhgzxcv§bqweryt123465=97-80]ou[ip\rlj'k;\\,/nm.\t `"
const CODES: Record<string, number> = {
  ...{ Enter: 36, Tab: 48, Backspace: 51, Escape: 53, Insert: 114, Home: 115, PageUp: 116, Delete: 117 },
  ...{ End: 119, PageDown: 121, Left: 123, Right: 124, Down: 125, Up: 126 },
  ...Object.fromEntries(
    [122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111].map((code, index) => [`F${index + 1}`, code]),
  ),
}

const listed = z.array(
  z.object({
    id: z.number(),
    pid: z.number(),
    layer: z.number(),
    title: z.string(),
    executable: z.string(),
    isFront: z.boolean(),
    width: z.number(),
    height: z.number(),
  }),
)

export function macosBackend(processes: Pick<Processes, 'capture'>, paths: Pick<Paths, 'data'>): Backend {
  const run = (argv: string[], cwd: string, input?: string): Promise<string> =>
    outputOf(processes, argv, { cwd, input, withinMs: ANSWER_WITHIN_MS })

  /** The order goes in with the script, so typed text is in no argv. */
  async function perform(order: object): Promise<unknown> {
    const script = `${SCRIPT}${ELEMENTS_SCRIPT}\nperform(${JSON.stringify(order)})`
    return JSON.parse(await run(['/usr/bin/osascript', '-l', 'JavaScript', '-'], '/', script))
  }

  async function act(order: object): Promise<Refusal | null> {
    const reason = z
      .string()
      .nullable()
      .parse(await perform(order))
    return reason === null ? null : { refused: REASONS[reason] ?? reason }
  }

  async function windows(): Promise<AppWindow[]> {
    // Menus, the Dock and notifications are on higher layers.
    const all = listed.parse(await perform({ do: 'list' })).filter((one) => one.layer === 0 && one.executable)
    const front = all.find(({ isFront }) => isFront)
    return all.map(({ id, pid, executable, title, width, height }) => {
      return {
        id,
        pid,
        executable,
        role: roleOf({ executable }),
        title,
        width,
        height,
        isFocused: id === front?.id,
      }
    })
  }

  return {
    // Each input starts osascript anew.
    charactersAtOnce: 16,
    followsFocus: true,
    whyNot: () => null,
    windows,
    focus: (target, fromAnywhere) => act({ do: 'focus', target, fromAnywhere }),
    send(target, input) {
      if (input.kind === 'key') return act({ do: 'press', target, keys: [keyOf(input.chord)] })
      if (input.kind !== 'text') return act({ do: 'point', target, input, ownPid: process.pid })
      return act({ do: 'press', target, keys: [...input.text].map((key) => keyOf({ modifiers: [], key })) })
    },
    async capture(target) {
      const refusal = await act({ do: 'look', target })
      const window = (await windows()).find(({ id }) => id === target.id)
      if (refusal || !window) return refusal ?? { refused: REFUSALS.gone }
      const { width, height } = window
      const folder = await mkdtemp(join(paths.data, 'screenshot-'))
      try {
        await run(['/usr/sbin/screencapture', '-x', '-o', `-l${target.id}`, 'window.png'], folder)
        // A Retina picture has more pixels than the points in which clicks count.
        await run(['/usr/bin/sips', '-z', `${height}`, `${width}`, 'window.png'], folder)
        return { png: await readFile(join(folder, 'window.png')), width, height, isMasked: false }
      } finally {
        await rm(folder, { recursive: true, force: true })
      }
    },
    async read(target) {
      const answer = await perform({ do: 'read', target, fromAnywhere: true, limits: TREE_LIMITS })
      return typeof answer === 'string' ? { refused: REASONS[answer] ?? answer } : treeOf(answer)
    },
    operate: (target, { handle }, operation) => act({ do: 'operate', target, handle, operation }),
    close: () => Promise.resolve(),
  }
}

function keyOf({ modifiers, key }: Chord): { code: number; flags: number; text?: string } {
  const flags = modifiers.reduce((all, modifier) => all | FLAGS[modifier], 0)
  const code = CODES[key]
  return code === undefined
    ? { code: Math.max(0, CHARACTERS.indexOf(key)), flags, text: key }
    : { code, flags }
}
