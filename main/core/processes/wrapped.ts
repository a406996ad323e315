// The order for a command that is confined on its own, by a program that wraps it. native/keeper/wrapped.c
// undoes this inside the sandbox, and says why the variables are renamed.
import type { KeeperLaunch } from './keeper.ts'
import { SPAWN } from './wire.ts'

/** @param wrapper Runs the keeper's program in the sandbox, with whatever arguments follow. */
export function wrapped(
  { argv, folder, env, descriptors, value }: KeeperLaunch,
  wrapper: readonly string[],
): KeeperLaunch {
  const held = Object.entries(env).map(([name, text]) => [`DRAWBRIDGE_HELD_${name}`, text])
  return {
    // The warden waits for word of the start on the descriptor after the command's own.
    argv: [...wrapper, 'enter', String(descriptors.length), ...argv],
    folder: '/',
    env: { ...Object.fromEntries(held), DRAWBRIDGE_FOLDER: folder },
    descriptors,
    value: value | SPAWN.wrapped,
  }
}
