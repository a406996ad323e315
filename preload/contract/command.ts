import type { z } from 'zod'

/**
 * What a command does to what clients and programs may do.
 * - `reads` changes nothing of that, and is not recorded.
 * - `tightens` only takes away, so it works on a full disk and while Drawbridge is disabled.
 * - `loosens` is everything else. It is recorded first or refused, and is refused while Drawbridge is disabled.
 */
export type Effect = 'reads' | 'tightens' | 'loosens'

export interface Options {
  /** A loosening that works while Drawbridge is disabled, when the user may want to mend things. */
  whileDisabled?: true
  /** What it changes keeps its own record, as the settings do, whoever changes them. Dispatch adds none. */
  recordedElsewhere?: true
  /** A double click would make, start or open a second thing, so a repeat gets the first one's answer. */
  actsOnce?: true
}

/** A command from the user. Main checks its input against the schema. */
export interface Command<Schema extends z.ZodType = z.ZodType, Output = unknown> extends Options {
  effect: Effect
  input: Schema
  /** Carries the type only. */
  output?: [Output]
}

type Declare<Output> = <E extends Effect, Schema extends z.ZodType, const O extends Options = object>(
  effect: E,
  input: Schema,
  options?: O,
) => Command<Schema, Output> & { effect: E } & O

/** A command with a result, as in `query<Row[]>()('reads', z.strictObject({ … }))`. */
export function query<Output>(): Declare<Output> {
  return (effect, input, options) => Object.assign({ effect, input }, options)
}

/** A command that gives nothing back. */
export const command = query<void>()
