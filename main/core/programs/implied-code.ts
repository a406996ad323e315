// The code that a command would run without naming it: git's hooks, and the scripts of package.json.
import { basename, dirname, join, resolve } from 'node:path'
import { HooksPaths, namesIn, sharedGitFolderOf } from '../confinement/git-layout.ts'
import { isExecutable, isFile, statOf } from './files.ts'
import { CommandFileFinder } from './follow.ts'
import { FOLDER_OPTIONS, PACKAGE_MANAGERS } from './known-programs.ts'
import { foldersUpFrom } from './packages.ts'
import { type CommandContext, type Reference, References } from './references.ts'

const COMMIT = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit', 'post-rewrite']
const MERGE = ['pre-merge-commit', 'prepare-commit-msg', 'commit-msg', 'post-merge']
const REBASE = ['pre-rebase', 'post-checkout', ...COMMIT]
/** Nearly every subcommand can move a ref or write the index. */
const ANY_SUBCOMMAND = ['reference-transaction', 'post-index-change', 'pre-auto-gc', 'fsmonitor-watchman']
/** A subcommand that is not listed may be an alias for any other, so it gets every hook. */
const HOOKS: [subcommands: RegExp, hooks: string[]][] = [
  [/^push$/, ['pre-push']],
  [/^(commit|cherry-pick|revert)$/, COMMIT],
  [/^merge$/, MERGE],
  [/^rebase$/, REBASE],
  [/^pull$/, [...MERGE, ...REBASE]],
  [/^(checkout|switch|restore|worktree)$/, ['post-checkout']],
  [/^(add|branch|clone|config|diff|fetch|log|ls-remote|mv|remote|reset|rev-parse|rm|show|status|tag)$/, []],
]
const GIT_VALUED_OPTIONS = /^(-C|-c|--(git-dir|work-tree|namespace))$/
/** Hook managers take their commands from these files. */
const HOOK_SETTINGS = /^(\.pre-commit-config\.ya?ml|\.?lefthook.*|\.lintstagedrc.*|lint-staged\.config\..*)$/

/** Each of these scripts also has its `pre` and `post` script. A bare `yarn` installs. */
const LIFECYCLE: [subcommands: RegExp, scripts: string[]][] = [
  [/^(|i|install|ci|add|update|up|upgrade|rebuild|link)$/, ['install', 'prepublish', 'prepare']],
  [/^publish$/, ['prepublishOnly', 'pack', 'prepare', 'publish']],
  [/^pack$/, ['pack', 'prepare']],
  [/^t$/, ['test']],
]

export interface ImpliedCode {
  references: Reference[]
  /** The paths of the hooks among them. */
  hooks: Set<string>
  /** Whether it installs packages, whose own scripts cannot be known beforehand. */
  installs: boolean
  /** False if the command refers to too much to follow. */
  isWhole: boolean
}

/** @param isFollowed Whether the commands of the shell script at that real path are followed too. */
export function impliedCode(
  command: string,
  context: CommandContext,
  home: string,
  isFollowed: (real: string) => boolean,
): ImpliedCode {
  const found = new References(isFollowed)
  const result = { hooks: new Set<string>(), installs: false, isWhole: true }
  const hooksPaths = new HooksPaths(home)

  function followGit(args: readonly string[], { cwd, env }: CommandContext): void {
    const at = args.findIndex(
      (arg, index) => !arg.startsWith('-') && !GIT_VALUED_OPTIONS.test(args[index - 1] ?? ''),
    )
    const from = resolve(cwd, ...args.slice(0, at).filter((_, index) => args[index - 1] === '-C'))
    const project = foldersUpFrom(from).find((folder) => statOf(join(folder, '.git')))
    if (!project || at < 0) return
    const known = HOOKS.find(([subcommands]) => subcommands.test(args[at] ?? ''))?.[1]
    const isRun = (name: string): boolean =>
      known ? [...known, ...ANY_SUBCOMMAND].includes(name) : /^[a-z]+(-[a-z]+)+$/.test(name)
    const usual = join(sharedGitFolderOf(project)?.shared ?? join(project, '.git'), 'hooks')
    const hooks = [usual, ...hooksPaths.of(project)].flatMap((folder) =>
      namesIn(folder)
        .filter((name) => isRun(name) && isExecutable(join(folder, name)))
        // Husky keeps a stub for every hook in `_`, which runs the file of its name one folder up.
        .flatMap((name) =>
          [folder, ...(basename(folder) === '_' ? [dirname(folder)] : [])].map((each) => join(each, name)),
        )
        .filter(isFile),
    )
    for (const hook of hooks) {
      result.hooks.add(hook)
      finder.command(isExecutable(hook) ? [hook] : ['sh', hook], { cwd: project, env })
    }
    const settings = hooks.length > 0 ? namesIn(project).filter((name) => HOOK_SETTINGS.test(name)) : []
    for (const path of settings.map((name) => join(project, name)).filter(isFile)) found.add(path, true)
  }

  function followLifecycle(program: string, args: readonly string[], scope: CommandContext): void {
    const at = args.findIndex(
      (arg, index) => !arg.startsWith('-') && !FOLDER_OPTIONS.test(args[index - 1] ?? ''),
    )
    const scripts = LIFECYCLE.find(([subcommands]) => subcommands.test(args[at] ?? ''))?.[1] ?? []
    result.installs ||= scripts.includes('install')
    for (const script of scripts)
      finder.command([program, 'run', script, ...args.filter((_, index) => index !== at)], scope)
  }

  const finder: CommandFileFinder = new CommandFileFinder(found, (name, args, scope) => {
    if (PACKAGE_MANAGERS.test(name)) followLifecycle(name, args, scope)
    if (name === 'git') followGit(args, scope)
    return name === 'git'
  })
  try {
    finder.command(['bash', '-c', command], context)
  } catch {
    result.isWhole = false
  }
  return { ...result, references: found.list() }
}
