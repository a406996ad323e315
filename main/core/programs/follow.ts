// Follows a command to every file that it would run, by reading alone. Where it cannot tell, it
// pins too much or says what it has left out.
import { basename, dirname, join, resolve } from 'node:path'
import { readSmallFile } from '../confinement/git-layout.ts'
import { realOrSame } from '../confinement/places.ts'
import type { Variables } from './files.ts'
import {
  asTheKernelReads,
  findProgram,
  firstLineOf,
  isExecutable,
  isFile,
  readEnvFile,
  statOf,
} from './files.ts'
import * as known from './known-programs.ts'
import { downloadNote, enterProject, installedPrograms, manifestIn, pinScripts } from './packages.ts'
import { type CommandContext, type References, tooInvolved } from './references.ts'
import { shellCommands, UNKNOWN } from './shell-commands.ts'

const LONGEST_SHELL_SCRIPT = 128 * 1024
const IMPORTS = 'What its scripts import or load as they run.'

/** Told of each program that would run. True says that it has dealt with the arguments. */
type OnProgram = (name: string, args: readonly string[], scope: CommandContext) => boolean

export class CommandFileFinder {
  readonly #found: References
  readonly #onProgram: OnProgram | undefined

  constructor(found: References, onProgram?: OnProgram) {
    this.#onProgram = onProgram
    this.#found = found
  }

  command([word, ...args]: readonly string[], scope: CommandContext): void {
    if (word === undefined) return
    this.#found.step()
    const program = findProgram(word, scope.cwd, scope.env.PATH ?? '')
    if (program) this.#code(program, args, scope)
    // A link or a copy under another name still behaves as what it is.
    const names = new Set([basename(word), basename(realOrSame(program ?? word))])
    const isFollowed = [...names].map((name) => this.#byName(name, args, scope)).includes(true)
    if (!isFollowed) for (const arg of args) this.#operand(arg, scope)
  }

  variables(variables: Readonly<Variables>, scope: CommandContext): void {
    for (const [name, value] of Object.entries(variables)) {
      if (known.PRELOAD_VARIABLES.test(name)) {
        const words = [value, ...quotedIn(value), ...value.split(/[\s:=]+/)]
        for (const word of words) this.#script(word.replace(/^-r/, ''), [], scope)
      } else if (known.SEARCH_VARIABLES.test(name)) {
        this.#found.unpinned.add(`What it loads from the folders in ${name}.`)
        for (const folder of value.split(':')) {
          for (const file of ['sitecustomize.py', 'usercustomize.py', '.zshenv'])
            this.#script(join(folder, file), [], scope)
        }
      } else if (known.SCRIPT_ENDINGS.test(value)) this.#operand(value, scope)
    }
  }

  #byName(name: string, args: readonly string[], scope: CommandContext): boolean {
    if (this.#onProgram?.(name, args, scope)) return true
    if (known.SHELLS.test(name) || name === '.' || name === 'source') this.#shell(args, scope)
    else if (name === 'eval') this.#shellText(args.join(' '), [], scope)
    else if (known.WRAPPERS.test(name)) this.#wrapper(name, args, scope)
    else if (known.PACKAGE_RUNNERS.test(name)) this.#packageRunner(args, scope)
    else if (known.PACKAGE_MANAGERS.test(name)) this.#packageManager(args, scope)
    else if (known.INTERPRETERS.test(name)) this.#interpreter(name, args, scope)
    else {
      if (known.FETCHERS.test(name)) this.#found.unpinned.add(`The package or image that ${name} fetches.`)
      return false
    }
    return true
  }

  /** Pins a file that runs, and the interpreter that its first line names. */
  #code(path: string, args: readonly string[], scope: CommandContext): void {
    const { real } = this.#found.add(path, true)
    if (!this.#found.visit('code', path, scope.cwd)) return
    const shebang = /^#!\s*(.+)/.exec(firstLineOf(real))?.[1]
    if (shebang) this.command([...shebang.trim().split(/\s+/), path, ...args], scope)
  }

  /** A word in a place where code is expected. Tells whether it named any. */
  #script(word: string, args: readonly string[], scope: CommandContext): boolean {
    const paths = this.#pathsOf(word, scope).flatMap((path) => {
      if (isFile(path)) return [path]
      const { main } = statOf(path)?.isDirectory() ? manifestIn(path) : {}
      const bases = typeof main === 'string' ? [path, resolve(path, main)] : [path]
      return bases.flatMap((base) => ['', ...known.IMPLIED_ENDINGS].map((end) => base + end)).filter(isFile)
    })
    for (const path of paths) this.#code(path, args, scope)
    if (paths.length > 0) this.#found.unpinned.add(IMPORTS)
    return paths.length > 0
  }

  /** A word that the program may treat as anything. */
  #operand(word: string, scope: CommandContext): void {
    const words = [word, word.slice(word.indexOf('=') + 1), word.replace(/^(-\w|@)/, '')]
    for (const path of [...new Set(words)].flatMap((each) => this.#pathsOf(each, scope)).filter(isFile)) {
      const names = [path, realOrSame(path)]
      if (names.some((name) => known.SCRIPT_ENDINGS.test(name)) || isExecutable(path))
        this.#script(path, [], scope)
      else if (names.every((name) => known.DATA_NAMES.test(name)) && !firstLineOf(path).startsWith('#!'))
        this.#found.unpinned.add(`${path}, which is taken for data.`)
      else this.#found.add(path, false)
    }
  }

  #pathsOf(word: string, { cwd }: CommandContext): string[] {
    this.#found.step()
    if (!word || word.length > 4096 || word.includes(UNKNOWN)) return []
    const path = word.startsWith('file://') ? decodeURIComponent(URL.parse(word)?.pathname ?? '') : word
    // Node tidies `link/../x` before it opens it, and the kernel does not.
    return [...new Set([resolve(cwd, path), asTheKernelReads(cwd, path)])]
  }

  #interpreter(name: string, args: readonly string[], scope: CommandContext): void {
    let hasScript = false
    for (const [index, arg] of args.entries()) {
      const [option = '', value = ''] = /^--[\w-]+=/.test(arg) ? arg.split(/=(.*)/s) : [args[index - 1], arg]
      if (hasScript) this.#operand(arg, scope)
      else if (option.startsWith('--env-file')) this.#envFile(value, scope)
      else if (option === '--run') this.#packageManager([value], scope)
      else if (known.PYTHONS.test(name) && (/^-[a-zA-Z]*m$/.test(option) || /^-m./.test(arg))) {
        this.#pythonModule(arg.replace(/^-m/, ''), scope)
        hasScript = true
      } else if (known.INLINE_CODE_OPTIONS.test(option) && !arg.startsWith('-')) {
        for (const path of quotedIn(value)) {
          if (known.SCRIPT_ENDINGS.test(path) || /^\.\.?\/[^.]+$/.test(path))
            this.#operandOrModule(path, scope)
        }
        this.#found.unpinned.add(IMPORTS)
        hasScript = !this.#script(value, [], scope)
      } else if (arg.startsWith('-') || known.VALUED_OPTIONS.test(option)) {
        for (const word of new Set([value, ...value.split(':'), arg.replace(/^-\w/, '')]))
          this.#script(word, [], scope)
      } else if (/^(https?|npm|jsr):|@(latest|v?\d[\w.]*)$/.test(arg) && !this.#script(arg, [], scope)) {
        this.#found.unpinned.add(`${arg}, which is downloaded.`)
        hasScript = true
      } else hasScript = this.#script(arg, args.slice(index + 1), scope) && !known.SUBCOMMANDS.test(arg)
    }
    if (!hasScript) this.#found.unpinned.add(`Whatever else ${name} finds to run.`)
  }

  #operandOrModule(path: string, scope: CommandContext): void {
    if (isFile(resolve(scope.cwd, path))) this.#operand(path, scope)
    else this.#script(path, [], scope)
  }

  #pythonModule(module: string, scope: CommandContext): void {
    const path = module.replaceAll('.', '/')
    const files = ['.', 'src', ...(scope.env.PYTHONPATH?.split(':') ?? [])].flatMap((root) =>
      ['.py', '/__init__.py', '/__main__.py'].map((ending) => join(root, path + ending)),
    )
    if (!files.map((file) => this.#script(file, [], scope)).includes(true))
      this.#found.unpinned.add(`The installed Python module ${module}.`)
  }

  #envFile(word: string, scope: CommandContext): void {
    for (const path of this.#pathsOf(word, scope).filter(isFile)) {
      this.#found.add(path, false)
      this.variables(readEnvFile(path), scope)
    }
  }

  #shell(args: readonly string[], scope: CommandContext): void {
    const start = args.findIndex(
      (arg, index) => !/^[-+]/.test(arg) && !/^[-+]\w*o$/i.test(args[index - 1] ?? ''),
    )
    const [first, ...rest] = start < 0 ? [] : args.slice(start)
    if (first === undefined) return
    if (args.slice(0, start).some((arg) => /^-[a-zA-Z]*c/.test(arg))) this.#shellText(first, rest, scope)
    else {
      for (const path of this.#pathsOf(first, scope).filter(isFile)) {
        const { real } = this.#found.add(path, true)
        if (this.#found.isFollowed(real)) this.#shellText(readSmallFile(real), [path, ...rest], scope)
        else this.#found.unpinned.add(`What ${path} starts in turn.`)
      }
    }
    for (const arg of rest) this.#operand(arg, scope)
  }

  /** @param args From `$0` on. */
  #shellText(text: string, args: readonly string[], scope: CommandContext): void {
    if (text.length > LONGEST_SHELL_SCRIPT) throw tooInvolved('a shell script of over 128 KB')
    if (!this.#found.visit('shell', text, scope.cwd, args)) return
    const commands = shellCommands(text, { ...scope.env, ...(args as object), PWD: scope.cwd })
    if (!commands) this.#found.unpinned.add('What a shell script runs, since it cannot be parsed.')
    const beside = resolve(scope.cwd, dirname(args[0] ?? '.'))
    // A `cd` may or may not have happened, so each command is looked up in every folder so far.
    const folders = new Set([scope.cwd])
    let env = scope.env
    for (const { assignments, words: given, inputs } of commands ?? []) {
      env = { ...env, ...assignments }
      const words = given.flatMap((word, index) => {
        if (!word.includes(UNKNOWN)) return [word]
        this.#found.unpinned.add('What a shell script works out as it runs.')
        // Most often this is "$(dirname "$0")/server.js", or "$@".
        const tail = word.slice(word.lastIndexOf(UNKNOWN) + 1)
        if (tail.startsWith('/') || given[index - 1] === 'cd') return [join(beside, tail)]
        return word === UNKNOWN ? args.slice(1) : [word]
      })
      for (const cwd of [...folders]) {
        this.variables(assignments, { cwd, env })
        this.command(words, { cwd, env })
        for (const input of inputs) this.command([words[0] ?? '', input], { cwd, env })
        const target = words[0] === 'cd' || words[0] === 'pushd' ? resolve(cwd, words.at(-1) ?? '') : cwd
        if (statOf(target)?.isDirectory()) folders.add(target)
      }
    }
  }

  #wrapper(wrapper: string, args: readonly string[], outer: CommandContext): void {
    let scope = inFolderOf(args, outer)
    if (known.VENV_WRAPPERS.test(wrapper))
      scope = { ...scope, env: { ...scope.env, PATH: `${scope.cwd}/.venv/bin:${scope.env.PATH}` } }
    for (const [index, arg] of args.entries()) {
      const [, name, value = ''] = /^(\w+)=(.*)/s.exec(arg) ?? []
      if (name) {
        scope = { ...scope, env: { ...scope.env, [name]: value } }
        this.variables({ [name]: value }, scope)
      } else if (args[index - 1] === '-S' && /\s/.test(arg)) this.#shellText(arg, [], scope)
      else if (findProgram(arg, scope.cwd, scope.env.PATH ?? '')) {
        this.command(args.slice(index), scope)
        return
      } else this.#operand(arg, scope)
    }
    this.#found.unpinned.add(`Whatever else ${wrapper} finds to run.`)
  }

  #packageManager(args: readonly string[], outer: CommandContext): void {
    const scope = inFolderOf(args, outer)
    const operands = operandsOf(args)
    const [first = ''] = operands
    if (/^(exec|x|dlx)$/.test(first)) {
      this.#packageRunner(args.slice(args.indexOf(first) + 1), scope)
      return
    }
    const [name = '', ...rest] = /^run(-script)?$/.test(first) ? operands.slice(1) : operands
    const project = enterProject(this.#found, scope)
    const scripts = pinScripts(this.#found, project.cwd, name)
    for (const text of scripts) this.#shellText(text, [], project)
    if (args.some((arg) => /^(-w|-F|-r|--filter|--workspaces?|workspace)(=|$)/.test(arg)))
      this.#found.unpinned.add('The scripts of the sub-packages that it selects.')
    // Yarn, pnpm and Bun run a program or a file where there is no such script.
    if (scripts.length === 0) {
      this.command([name, ...rest], project)
      this.#interpreter('the package manager', args, scope)
    }
    for (const arg of rest) this.#operand(arg, project)
  }

  #packageRunner(args: readonly string[], outer: CommandContext): void {
    const project = enterProject(this.#found, outer)
    const scope = { ...project, cwd: outer.cwd }
    const [spec, ...rest] = args.slice(args.indexOf(operandsOf(args)[0] ?? ''))
    if (spec === undefined) return
    if (args.slice(0, args.indexOf(spec)).some((arg) => arg === '-c' || arg === '--call')) {
      this.#shellText(spec, [], scope)
      return
    }
    const programs = installedPrograms(spec, project.cwd)
    for (const program of programs) this.#script(program, rest, scope)
    if (programs.length === 0 || /.@/.test(spec)) this.#found.unpinned.add(downloadNote(spec))
    this.command([spec.replace(/(?<=.)@.*/, ''), ...rest], scope)
    if (args.includes('-p') || args.includes('--package')) this.command(rest, scope)
  }
}

function quotedIn(code: string): string[] {
  return [...code.matchAll(/["'`]([^"'`\n]{1,1000})(?=["'`])/g)].map(([, text = '']) => text)
}

function operandsOf(args: readonly string[]): string[] {
  return args.filter(
    (arg, index) => !arg.startsWith('-') && !known.FOLDER_OPTIONS.test(args[index - 1] ?? ''),
  )
}

/** Follows an option such as `--directory server`. */
function inFolderOf(args: readonly string[], scope: CommandContext): CommandContext {
  const words = args.flatMap((arg) => (arg.startsWith('--') ? arg.split(/=(.*)/s, 2) : [arg]))
  const folder = words.find((_word, index) => known.FOLDER_OPTIONS.test(words[index - 1] ?? ''))
  const cwd = resolve(scope.cwd, folder ?? '.')
  return statOf(cwd)?.isDirectory() ? { ...scope, cwd } : scope
}
