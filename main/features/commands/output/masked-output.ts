// A job's output with the secrets that Drawbridge knows overwritten. Every byte keeps its position, so that
// a client's cursor still holds in the saved copy.
import { SHORTEST_SECRET } from '../../../core/audit/redact.ts'
import { Mask } from '../../../core/network/proxy/intercept/mask.ts'
import type { Output } from './spool.ts'

export function maskedOutput(output: Output, secrets: Iterable<string>): Output {
  const values = [...secrets].filter(({ length }) => length >= SHORTEST_SECRET)
  const mask = new Mask(values.map((value) => Buffer.from(value).toString('latin1')))
  if (mask.isEmpty) return output
  return {
    length: output.length,
    read(from, limit) {
      const { start, bytes } = output.read(from, limit)
      // A secret can reach over either end of the part that was asked for.
      const wideFrom = output.read(Math.max(0, start - mask.longest), 0).start
      const wide = output.read(wideFrom, start - wideFrom + bytes.length + mask.longest).bytes
      const [source, offset] = wide.length > start - wideFrom ? [wide, start - wideFrom] : [bytes, 0]
      const covered = Buffer.from(mask.text(source.toString('latin1')), 'latin1')
      return { start, bytes: covered.subarray(offset, offset + bytes.length) }
    },
  }
}
