import type { z } from 'zod'

/** A command from the window. Main checks its input against the schema. */
export interface Command<Schema extends z.ZodType = z.ZodType, Output = unknown> {
  input: Schema
  /** It gives a result. */
  isQuery?: true
  /** Carries the type only. */
  output?: [Output]
}

/** A command that gives nothing back. */
export function command<Schema extends z.ZodType>(input: Schema): Command<Schema, void> {
  return { input }
}

/** A command with a result, as in `query<Row[]>()(z.strictObject({ … }))`. */
export function query<Output>(): <Schema extends z.ZodType>(input: Schema) => Command<Schema, Output> {
  return (input) => ({ input, isQuery: true })
}
