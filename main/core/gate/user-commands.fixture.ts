import { startGate } from './gate.fixture.ts'
import { UserCommands } from './user-commands.ts'

/** Sends commands to the view's handlers as the window does, through a gate of their own. */
export function dispatcherFor(view, core = startGate()) {
  const commands = new UserCommands({ ...core, view })
  return (name, input) => commands.dispatch(name, input)
}
