import { resolve } from 'node:path'
import { sandboxWorld } from '../world.fixture.ts'

export const GIT_CONFIG = `[user]\nname = Test User\nemail = user@example.com\n[init]\ndefaultBranch = main
[protocol "file"]\nallow = always\n[core]\neditor = true\n`

/** Prints the refs, the index, any operation in progress and the work tree. Fetching is not counted as a change. */
export const STATE = `git for-each-ref refs/heads refs/tags refs/stash; git symbolic-ref -q HEAD || git rev-parse HEAD
  git ls-files -s -t; ls .git | grep -E 'rebase|MERGE_|CHERRY|REVERT|sequencer|lock' || :
  find . -name .git -prune -o -path ./.husky/_ -prune -o -type f -exec cksum {} + | sort -k3`

export function gitWorld(setUp, hide = []) {
  const world = sandboxWorld()
  world.write('.gitconfig', GIT_CONFIG)
  world.user(`git init -q; ${setUp}`)
  const folders = [{ ...world.shop, hide }]
  let requests = 0
  return {
    ...world,
    state: () => world.user(STATE),
    inside: (command) => world.inside(command, { folders }),
    /** As after the user has allowed a request for these files. */
    changing: (names, command) =>
      world.inside(command, {
        folders,
        changeable: {
          id: `${++requests}`,
          files: names.map((name) => resolve(world.shop.path, name)),
        },
      }),
  }
}

export const filesNamedIn = (output) => JSON.parse(/protected_files: (\[.*\])/.exec(output)?.[1] ?? '[]')
