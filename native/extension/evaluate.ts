// Runs a client's script in a page of its own dev server.
import { LONGEST_VALUE } from '../../main/features/browser/protocol.ts'
import { Failure } from '../../main/model/failure.ts'
import { describeValue } from './console-text.ts'
import { command, type Evaluated, pause, type RemoteObject, type Session } from './devtools.ts'
import { isSeparateBrowser } from './separate.ts'
import type { TabStep } from './tab-step.ts'

const RUNS_WITHIN_MS = 10_000
const ANSWERS_WITHIN_MS = 4000
const LONGEST_ERROR = 2000

export async function evaluate(visit: TabStep, script: string): Promise<string> {
  // A script would have the page's cookies, storage and password fields.
  if (!isSeparateBrowser()) throw new Failure('denied', "No script runs in the user's own browser.")
  const [{ session }] = await visit.frames()
  visit.hasActed = true
  const running = run(session, script).catch((error: unknown) =>
    /terminated/i.test(String(error)) ? null : Promise.reject(error),
  )
  const value = await Promise.race([running, pause(RUNS_WITHIN_MS).then(() => null)])
  if (value !== null) return value.slice(0, LONGEST_VALUE + 1)
  const late = `The script did not finish in ${RUNS_WITHIN_MS / 1000} s.`
  // A dialog holds the script, and has ended the step already.
  if (visit.tab.dialog || (await answers(session))) throw new Failure('unavailable', late)
  // The browser's own time limit ends at a script's first `await`, and an extension has no other way to stop it.
  await chrome.tabs.remove(visit.tab.id)
  throw new Failure('unavailable', `${late} It kept the page busy, so the tab was closed.`)
}

async function run(session: Session, expression: string): Promise<string> {
  // As in the console, `await` works at the top and a name can be declared again.
  const params = { expression, replMode: true, awaitPromise: true, timeout: RUNS_WITHIN_MS }
  const result = resultOf(await command<Evaluated>(session, 'Runtime.evaluate', params))
  if (!result.objectId) return 'value' in result ? JSON.stringify(result.value) : describeValue(result)
  const written = await command<Evaluated>(session, 'Runtime.callFunctionOn', {
    objectId: result.objectId,
    functionDeclaration: String(asJson),
    arguments: [{ objectId: result.objectId }, { value: LONGEST_VALUE + 1 }],
    awaitPromise: true,
  })
  return String(resultOf(written).value)
}

function resultOf({ result, exceptionDetails }: Evaluated): RemoteObject {
  if (!exceptionDetails) return result
  const thrown = describeValue(exceptionDetails.exception ?? result).slice(0, LONGEST_ERROR)
  throw new Failure('invalid_input', `The script threw ${JSON.stringify(thrown)}.`)
}

/** Runs in the page. A function is called, and a promise is awaited. */
async function asJson(given: unknown, most: number): Promise<string> {
  const plain = (_key: string, value: unknown): unknown => {
    if (value instanceof Element) return value.outerHTML
    if (value instanceof Error || typeof value === 'bigint') return String(value)
    const isList = [Map, Set, NodeList, HTMLCollection].some((kind) => value instanceof kind)
    return isList ? [...(value as Iterable<unknown>)] : value
  }
  return String(JSON.stringify(await (typeof given === 'function' ? given() : given), plain)).slice(0, most)
}

function answers(session: Session): Promise<boolean> {
  return command(session, 'Runtime.evaluate', { expression: '0' }, ANSWERS_WITHIN_MS).then(
    () => true,
    () => false,
  )
}
