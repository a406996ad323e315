// Tries a server's output schemas. The SDK's client compiles them as it lists, and loses every tool over one
// that does not compile.
import { setTimeout } from 'node:timers/promises'
import { runInNewContext } from 'node:vm'
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv'
import { messageOf } from '../../../../model/failure.ts'

/** References multiply the work, so 10 KB of schema could hold the thread of all servers for minutes. */
const ONE_WITHIN_MS = 2000
const ALL_WITHIN_MS = 20_000
const TOO_SLOW = 'Its output schemas take too long to compile.'

export class OutputSchemas {
  readonly #validator = new AjvJsonSchemaValidator()
  /** Only a script can be given a time limit, and this is its global object. */
  readonly #scope = { compile: (): unknown => undefined }
  #spentMs = 0

  /** Null if the schema compiles. Throws if it takes too long. */
  async faultOf(schema: Record<string, unknown>): Promise<string | null> {
    if (this.#spentMs > ALL_WITHIN_MS) throw new Error(TOO_SLOW)
    const startedAt = performance.now()
    this.#scope.compile = () => this.#validator.getValidator(schema)
    try {
      runInNewContext('compile()', this.#scope, { timeout: ONE_WITHIN_MS })
      return null
    } catch (error) {
      if (Object(error).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw new Error(TOO_SLOW)
      return messageOf(error).slice(0, 200)
    } finally {
      this.#spentMs += performance.now() - startedAt
      // The other servers get a turn between two schemas.
      await setTimeout()
    }
  }
}
