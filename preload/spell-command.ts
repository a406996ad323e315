/** A command as it would be typed into a shell. */
export function spellCommand(argv: readonly string[]): string {
  const quote = (word: string): string =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`
  return argv.map(quote).join(' ')
}
