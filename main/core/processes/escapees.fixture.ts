// Processes that try to outlive a kill. All hold one named pipe open, so the kernel says when the last
// has gone, whatever its id has become. Each gives up by itself after two minutes.
import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { closeSync, constants, openSync, readSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const READY = 'printf . >&9'
const STAY = `${READY}; exec sleep 120`
const WAYS = {
  background: `(${STAY}) &`,
  nohup: `nohup sh -c '${STAY}' &`,
  setsid: `setsid sh -c '${STAY}' &`,
  'double fork': `(setsid sh -c '(${STAY}) &' &)`,
  trap: `sh -c 'trap "" TERM HUP INT; ${STAY}' &`,
  stopped: `sh -c 'sleep 120 & kill -STOP $!; ${READY}; sleep 120; kill -KILL $!' &`,
  respawning: `sh -c '${READY}; for i in 1 2 3 4 5 6 7 8; do setsid sleep 15; done' &`,
  hopping: `sh -c '${READY}; hop() { [ $1 -lt 1200 ] && { sleep 0.1; hop $(($1 + 1)) & }; }; hop 0' &`,
}

export const ESCAPEES = Object.keys(WAYS).length

/** Run `command` in any way that can write to `folder`. It returns at once. */
export function escapees(folder: string) {
  const pipe = join(folder, `alive-${randomUUID()}`)
  execFileSync('mkfifo', [pipe])
  writeFileSync(`${pipe}.sh`, `exec 9>${pipe} >/dev/null 2>&1\n${Object.values(WAYS).join('\n')}\n`)
  let reader = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK)
  let started = 0

  /** Moves from "starting" to "running" to "gone". */
  function state() {
    try {
      while (reader >= 0 && readSync(reader, Buffer.alloc(1)) > 0) started++
    } catch (error) {
      if (error.code !== 'EAGAIN') throw error
      return started < ESCAPEES ? 'starting' : 'running'
    }
    if (started === 0) return 'starting'
    if (reader >= 0) closeSync(reader)
    reader = -1
    return 'gone'
  }
  return { command: `sh ${pipe}.sh`, state }
}
