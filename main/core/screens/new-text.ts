// Tells a program's answer from what was on the screen already and from the echo of what was typed.
// Otherwise a wait for the prompt, or for a word of the command, would end before the command has run.

export interface EarlierScreen {
  lines: readonly string[]
  /** The line that the cursor was on. */
  prompt: string
  /** As it was sent, with a carriage return for Enter. */
  typed: string
}

export function newSince({ lines, prompt, typed }: EarlierScreen, now: readonly string[]): string {
  const old = new Map<string, number>()
  for (const line of lines) old.set(line, (old.get(line) ?? 0) + 1)
  old.set(prompt, (old.get(prompt) ?? 1) - 1)
  // Text that was not entered is its own answer, as when it is typed into a field.
  const echoes = typed
    .split('\r')
    .slice(0, -1)
    .filter((line) => line.trim() !== '')
  let awaitsPrompt = true

  const fresh: string[] = []
  for (const line of now) {
    const count = old.get(line) ?? 0
    if (count > 0) {
      old.set(line, count - 1)
    } else if (awaitsPrompt && line.startsWith(prompt)) {
      awaitsPrompt = false
      const rest = line.slice(prompt.length)
      if (!echoes.shift()?.startsWith(rest.trimEnd())) fresh.push(rest)
    } else if (echoes[0] && ` ${line.trimEnd()}`.endsWith(` ${echoes[0].trim()}`)) {
      echoes.shift()
    } else {
      fresh.push(line)
    }
  }
  return fresh.join('\n').replace(/\n+$/, '')
}
