// What a terminal shows. It runs in the screen worker, where no output can hold up main.
import { SerializeAddon } from '@xterm/addon-serialize'
import xterm, { type IBufferLine, type IMarker, type Terminal } from '@xterm/headless'
import type { Frame } from '../../../preload/contract/activity.ts'
import { type EarlierScreen, newSince } from './new-text.ts'

const SCROLLBACK_LINES = 1000
const FRAME_SCROLLBACK_LINES = 300
/** xterm carries these out once per count, so a few bytes could keep it busy for minutes. */
const COUNTED_SEQUENCES = ['b', 'I', 'L', 'M', 'S', 'T', 'Z']
const MAX_COUNT = 1000
/** One cell can hold any number of accents, so a screen's size does not bound its text. */
const MAX_ROW_CHARS = 2000
const MAX_FRAME_CHARS = 512 * 1024

/** The cursor's visibility, and how the mouse and the focus are reported. */
const REPORTING_MODES = [25, 1000, 1002, 1003, 1004, 1006]

export interface Parsed {
  /** What a terminal sends back, such as the cursor's position when a program asks. */
  answer: string
  applicationCursor: boolean
  /** The cursor's line, up to the cursor and without the blanks at its end. */
  prompt: string
}

export interface Rendering {
  rows: string[]
  scrollback: string[]
  /** From 1. */
  cursor: { row: number; col: number }
}

export class Screen {
  readonly #terminal: Terminal
  readonly #serializer = new SerializeAddon()
  readonly #reportingModes = new Map<number, string>()
  #answer = ''
  #mark: { before: EarlierScreen; top: IMarker | undefined; topLine: number; drawn: boolean } | null = null

  constructor(cols: number, rows: number) {
    this.#terminal = new xterm.Terminal({
      cols,
      rows,
      scrollback: SCROLLBACK_LINES,
      allowProposedApi: true,
      logLevel: 'off',
    })
    this.#terminal.loadAddon(this.#serializer)
    this.#terminal.onData((answer) => {
      this.#answer += answer
    })
    for (const final of COUNTED_SEQUENCES) {
      this.#terminal.parser.registerCsiHandler({ final }, ([count]) => Number(count) > MAX_COUNT)
    }
    for (const final of ['h', 'l']) {
      this.#terminal.parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
        for (const mode of REPORTING_MODES.filter((each) => modes.includes(each))) {
          // The mouse's modes replace each other, so their order counts.
          this.#reportingModes.delete(mode)
          this.#reportingModes.set(mode, `\x1b[?${mode}${final}`)
        }
        return false
      })
    }
  }

  async write(bytes: Uint8Array): Promise<Parsed> {
    await new Promise<void>((resolve) => this.#terminal.write(bytes, resolve))
    if (this.#mark) this.#mark.drawn = true
    const answer = this.#answer
    this.#answer = ''
    const { buffer, modes } = this.#terminal
    const { baseY, cursorY, cursorX } = buffer.active
    const row = buffer.active.getLine(baseY + cursorY)
    const above = row?.isWrapped ? textOf(buffer.active.getLine(baseY + cursorY - 1)) : ''
    const prompt = (above + (row?.translateToString(true, 0, cursorX) ?? '')).trimEnd().slice(-MAX_ROW_CHARS)
    return { answer, applicationCursor: modes.applicationCursorKeysMode, prompt }
  }

  resize(cols: number, rows: number): void {
    this.#terminal.resize(cols, rows)
  }

  render(scrollbackLines: number): Rendering {
    const buffer = this.#terminal.buffer.active
    const first = Math.max(0, buffer.baseY - scrollbackLines)
    const lines = Array.from({ length: buffer.length - first }, (_, index) =>
      textOf(buffer.getLine(first + index)),
    )
    return {
      scrollback: lines.slice(0, buffer.baseY - first),
      rows: lines.slice(buffer.baseY - first),
      cursor: { row: buffer.cursorY + 1, col: buffer.cursorX + 1 },
    }
  }

  /** Remembers the screen just before `typed` is sent. */
  mark(typed: string): void {
    this.#mark?.top?.dispose()
    const { baseY, cursorY } = this.#terminal.buffer.active
    const prompt = this.#lines(baseY, baseY + cursorY + 1).at(-1) ?? ''
    this.#mark = {
      before: { lines: this.#lines(baseY), prompt, typed },
      top: this.#terminal.registerMarker(-cursorY),
      topLine: baseY,
      drawn: false,
    }
  }

  /** What `wait_for` is looked for in: the screen, or what is new since the mark. */
  searchable(sinceMark: boolean): string {
    const { type, baseY } = this.#terminal.buffer.active
    if (!sinceMark || !this.#mark) return this.#lines(baseY).join('\n')
    const { before, top, topLine, drawn } = this.#mark
    // A full-screen program redraws in place, so old and new cannot be told apart.
    if (type === 'alternate') return drawn ? this.#lines(baseY).join('\n') : ''
    if (top && !top.isDisposed) return newSince(before, this.#lines(top.line))
    // The marked line was cleared, or has left the scrollback.
    const start = baseY >= SCROLLBACK_LINES ? 0 : Math.min(topLine, baseY)
    return this.#lines(start).join('\n').replace(/\n+$/, '')
  }

  /** Text, colours and the two modes that change what keys send. No sequence of the program's own is in it. */
  frame(): Frame {
    const { cols, rows, modes } = this.#terminal
    const draw = (scrollback: number): string =>
      this.#serializer.serialize({ scrollback, excludeModes: true })
    const whole = draw(FRAME_SCROLLBACK_LINES)
    const drawing =
      (whole.length > MAX_FRAME_CHARS ? draw(0).slice(0, MAX_FRAME_CHARS) : whole) +
      (modes.applicationCursorKeysMode ? '\x1b[?1h' : '') +
      (modes.bracketedPasteMode ? '\x1b[?2004h' : '')
    return { drawing, cols, rows }
  }

  /** What a real terminal needs beside the frame, to take over from this one. */
  reportingModes(): string {
    return [...this.#reportingModes.values()].join('')
  }

  dispose(): void {
    this.#terminal.dispose()
  }

  /** With wrapped rows joined into their lines. */
  #lines(start: number, end = this.#terminal.buffer.active.length): string[] {
    const lines: string[] = []
    for (let index = start; index < end; index++) {
      const row = this.#terminal.buffer.active.getLine(index)
      lines.push((row?.isWrapped ? (lines.pop() ?? '') : '') + textOf(row))
    }
    return lines
  }
}

function textOf(row: IBufferLine | undefined): string {
  return row?.translateToString(true).slice(0, MAX_ROW_CHARS) ?? ''
}
