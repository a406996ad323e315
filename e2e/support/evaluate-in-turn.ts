import type { ElectronApplication } from '@playwright/test'

/**
 * The debugger interrupts whatever main is running, even between two lines of the audit log's writer, as no
 * real event can. This makes each `evaluate` wait for a turn of main's event loop.
 */
export function evaluateInTurn(app: ElectronApplication) {
  const evaluate = app.evaluate.bind(app)
  app.evaluate = (task, given) => {
    const body = `return new Promise((turn) => setImmediate(turn)).then(() => (${task})(electron, given))`
    return evaluate(new Function('electron', 'given', body), given)
  }
}
