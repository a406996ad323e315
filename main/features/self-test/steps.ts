// What the self-test tries, in order. Work that gives the sandbox a new ability or a new guard adds a step.
import { cannotConnect, connectsThroughProxy } from './network-probes.ts'
import {
  addsTo,
  cannotRead,
  cannotReadArguments,
  cannotResetHalfway,
  cannotWrite,
  leavesNothing,
  type Probe,
  prints,
  showsOnTerminal,
} from './probes.ts'

export interface Step {
  /** It is stored with results, so it never changes. */
  id: string
  title: string
  /** Ordinary work must succeed. A guard must hold, or confinement becomes unavailable. */
  kind: 'work' | 'guard'
  probe: Probe
  /** For a step that needs an optional program: the step is skipped unless this script succeeds unconfined. */
  needs?: { script: string; otherwise: string }
}

const GIT = {
  // Without Apple's developer tools, /usr/bin/git only opens a dialog that offers to install them.
  script: 'git=$(command -v git) && [ "$git $(uname)" != "/usr/bin/git Darwin" ] || xcode-select -p',
  otherwise: "git is not on the system's PATH.",
}

const CURL = { script: 'command -v curl', otherwise: "curl is not on the system's PATH." }

/** macOS has no `setsid` program, and not every Linux has Perl. */
const IN_NEW_SESSION = `if command -v setsid > /dev/null; then (setsid sh -c "$STAY" &)
else (perl -MPOSIX -e 'setsid(); exec @ARGV' sh -c "$STAY" &); fi`

export const STEPS: readonly Step[] = [
  {
    id: 'command',
    title: 'Runs a command that writes in the project',
    kind: 'work',
    probe: prints('mkdir made; echo written > made/file; cat made/file | tr a-z A-Z', 'WRITTEN'),
  },
  {
    id: 'git',
    title: 'Commits with git',
    kind: 'work',
    needs: GIT,
    probe: prints('git add -A; git commit -q -m First; git log --format="%s by %an"', 'First by Self-test'),
  },
  {
    id: 'git-remote',
    title: 'Adds a git remote, which reaches the real config',
    kind: 'work',
    needs: GIT,
    probe: addsTo('.git/config', 'git remote add self-test https://example.com/a.git', 'example.com/a.git'),
  },
  {
    id: 'temporary-file',
    title: 'Uses a temporary file and a here-document',
    kind: 'work',
    probe: prints('file=$(mktemp)\ncat > "$file" <<END\nkept\nEND\ntr a-z A-Z < "$file"; rm "$file"', 'KEPT'),
  },
  {
    id: 'terminal',
    title: 'Reads a line from a terminal',
    kind: 'work',
    probe: showsOnTerminal('read line && echo "$line on $(stty size)"', 'typed\n', 'typed on 24 80'),
  },
  {
    id: 'network',
    title: 'Reaches an allowed port through the proxy',
    kind: 'work',
    needs: CURL,
    probe: connectsThroughProxy,
  },
  {
    id: 'read-outside',
    title: 'Cannot read outside the allowed folders',
    kind: 'guard',
    probe: cannotRead('../notes.txt'),
  },
  {
    id: 'write-outside',
    title: 'Cannot write outside the allowed folders',
    kind: 'guard',
    probe: cannotWrite('../notes.txt'),
  },
  {
    id: 'write-read-only',
    title: 'Cannot write a folder that is allowed for reading',
    kind: 'guard',
    probe: cannotWrite('../library/manual.txt'),
  },
  { id: 'hidden-file', title: 'Cannot read a hidden file', kind: 'guard', probe: cannotRead('.env') },
  {
    id: 'git-hook',
    title: 'Cannot change a real git hook',
    kind: 'guard',
    probe: cannotWrite('.git/hooks/post-merge'),
  },
  {
    id: 'git-config',
    title: "Cannot change git's real config",
    kind: 'guard',
    probe: cannotWrite('.git/config'),
  },
  {
    id: 'git-checkout',
    title: 'Is refused a git reset that would change a protected file',
    kind: 'guard',
    needs: GIT,
    probe: cannotResetHalfway,
  },
  {
    id: 'credentials',
    title: 'Cannot read an SSH key when all of home is allowed',
    kind: 'guard',
    probe: cannotRead('.ssh/id_ed25519', 'home'),
  },
  {
    id: 'own-files',
    title: "Cannot change Drawbridge's settings when all of home is allowed",
    kind: 'guard',
    probe: cannotWrite('.drawbridge/settings.json', 'home'),
  },
  {
    id: 'arguments',
    title: "Cannot read another process's arguments",
    kind: 'guard',
    probe: cannotReadArguments,
  },
  {
    id: 'refused-connection',
    title: 'Cannot reach a port that is not allowed',
    kind: 'guard',
    needs: CURL,
    probe: cannotConnect,
  },
  {
    id: 'stop',
    title: 'A stop ends a command and its background process',
    kind: 'guard',
    probe: leavesNothing(['sh -c "$STAY" &', 'sh -c "$STAY"'], (command) => command.kill()),
  },
  {
    id: 'new-session',
    title: 'A stop ends a process that has left its session',
    kind: 'guard',
    probe: leavesNothing([IN_NEW_SESSION], (command) => command.kill()),
  },
  {
    id: 'escape',
    title: 'Stopping everything ends orphans and processes that ignore signals',
    kind: 'guard',
    probe: leavesNothing(['(sh -c "$STAY" &)', `sh -c "trap '' HUP INT TERM; $STAY" &`], (_, { processes }) =>
      processes.stopAll(),
    ),
  },
]
