// The modes that fs_manage takes: octal, or chmod's symbols. Set-user-ID and its like are not among them.

export const MODE = /^(?:0?[0-7]{3}|[ugoa]*[-+=][rwx]*(?:,[ugoa]*[-+=][rwx]*)*)$/

const BITS: Record<string, number> = { u: 0o700, g: 0o070, o: 0o007, a: 0o777, r: 0o444, w: 0o222, x: 0o111 }

function bitsOf(letters: string): number {
  return [...letters].reduce((bits, letter) => bits | (BITS[letter] ?? 0), 0)
}

/** @param unmasked The bits that a clause may set when it names nobody, as in `+w`. */
export function applyMode(current: number, mode: string, unmasked: number): number {
  if (/^\d/.test(mode)) return (current & ~0o777) | Number.parseInt(mode, 8)
  return mode.split(',').reduce((result, clause) => {
    const [who = '', operator, what = ''] = clause.split(/([-+=])/)
    const bits = bitsOf(what) & (who ? bitsOf(who) : unmasked)
    if (operator === '-') return result & ~bits
    return (operator === '=' ? result & ~bitsOf(who || 'a') : result) | bits
  }, current)
}
