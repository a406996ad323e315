// A folder with a mount in it cannot be removed. A client must still be able to remove a repository that it
// made, so that repository is uncovered for a command that says it will. A wrong guess opens no more than
// making a new repository does, and whatever the command writes there is moved into held changes at its end.
import { resolve } from 'node:path'
import { expandHome } from '../../host/paths.ts'

const MOST_CHARS = 10_000

/** Each path ends in a slash, unless a wildcard follows it, so that it is the start of whatever it covers. */
export function pathsToRemove(command: string, cwd: string, home: string): string[] {
  if (!/\brm\s/.test(command)) return []
  let folder = cwd
  return command
    .slice(0, MOST_CHARS)
    .split(/[;&|()\n]/)
    .flatMap((simple) => {
      const [program, ...rest] = (simple.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []).map((word) =>
        word.replace(/["']/g, ''),
      )
      const paths = rest
        .filter((word) => !word.startsWith('-'))
        .map((word) => resolve(folder, expandHome(word, home)))
      if (program === 'cd') folder = paths[0] ?? home
      return program === 'rm' ? paths.map((path) => `${path}/`.replace(/[*?[].*/s, '')) : []
    })
}
