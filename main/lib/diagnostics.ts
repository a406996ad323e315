// Where a failure goes when there is nobody to tell. Any module reports here, and the process decides
// where reports end: main writes them to the diagnostic log, and threads and the bridge child pass them to main.
import { channel } from 'node:diagnostics_channel'
import { errnoOf } from '../model/failure.ts'

const reports = channel('drawbridge:diagnostics')

/** @param doing What failed, such as "Pruning the timeline". */
export function logError(doing: string, error: unknown): void {
  logText(`${doing}: ${describe(error)}`)
}

/** `logError` for a promise's `catch` or an `error` event. */
export function logged(doing: string): (error: unknown) => void {
  return (error) => logError(doing, error)
}

export function logText(text: string): void {
  reports.publish(text)
}

/** Hears this thread's reports until the returned function is called. */
export function onLogged(listener: (text: string) => void): () => void {
  const hear = (text: unknown): void => listener(String(text))
  reports.subscribe(hear)
  return () => void reports.unsubscribe(hear)
}

/** For a failure that is part of normal work, and that would only fill the log. */
export function expected(_why: string): () => undefined {
  return doNothing
}

/** For a callback that is required where there is nothing to do. A failure takes `logged` or `expected`. */
export function doNothing(): undefined {
  return undefined
}

/** An error's other fields are left out, since they can hold a whole request or environment. */
function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  const cause = error.cause instanceof Error ? `\nCaused by ${error.cause}` : ''
  return `${errnoOf(error) ?? ''} ${error.stack ?? error.message}${cause}`.trimStart()
}
