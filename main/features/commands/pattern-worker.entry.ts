// Runs clients' regular expressions, where one that backtracks without end cannot stall the app.
import { createContext, Script } from 'node:vm'
import { serve } from '../../lib/worker-link.ts'

const context = createContext()
const search = new Script('expression.exec(text)')

const api = {
  /** Where the first match ends. */
  find(source: string, text: string, limitMs: number): number | null | 'too slow' {
    Object.assign(context, { expression: new RegExp(source, 'm'), text })
    try {
      const match: RegExpExecArray | null = search.runInContext(context, { timeout: limitMs })
      return match && match.index + match[0].length
    } catch (error) {
      // It is an Error of the other context, which `instanceof` does not recognize.
      if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return 'too slow'
      throw error
    }
  },
}
export type PatternApi = typeof api

serve(api)
