// Command rules: word prefixes, matched against the parsed command. They save clicks; the sandbox is the boundary.
import { basename } from 'node:path'
import { simpleCommands, type Token } from './command-syntax.ts'

interface RuleNode {
  rule?: string
  next: Map<string, RuleNode>
}

/** Programs that run whatever their arguments say. */
const RUNNERS =
  /^(sh|bash|zsh|dash|fish|ksh|python[\d.]*|node|deno|bun|bunx|ruby|perl|php|lua|npx|pnpx|uvx|pipx|tsx|env|sudo|doas|xargs|eval|exec|command|source|\.|nohup|nice|timeout|time|watch|ssh|awk|find)$/
const RUNNING_SUBCOMMANDS = /^((npm|pnpm|yarn|bundle|docker) (exec|x|dlx)|(uv|poetry|docker|go) run|git -c)$/
const WITH_SUBCOMMANDS =
  /^(git|npm|pnpm|yarn|cargo|go|docker|kubectl|pip3?|uv|poetry|make|mvn|gradle|dotnet|gh|bundle)$/
/** Their second word names a group, and only the third says what is done, as in `gh repo view`. */
const SUBCOMMAND_GROUPS =
  /^(\S+ (run|compose)|gh \S+|docker (container|image|volume|network|system|builder))$/
/** With a further argument they delete, overwrite or stop something else. */
const DESTRUCTIVE_PROGRAMS =
  /^(rm|rmdir|unlink|shred|trash|rimraf|truncate|dd|mkfs(\.\w+)?|mv|cp|ln|install|rsync|scp|tar|unzip|tee|sed|find|chmod|chown|chgrp|kill|pkill|killall|dropdb)$/
const DESTRUCTIVE_GIT_SUBCOMMANDS =
  /^(clean|reset|restore|checkout|switch|mv|push|branch|tag|stash|remote|worktree|reflog|gc|update-ref|filter-branch)$/
/** Among any program's arguments, as in `docker rm`, `kubectl delete` and `aws s3 rm`. */
const DESTRUCTIVE_VERBS = /^(rm|rmi|remove|delete|destroy|drop|prune|purge|kill|down|uninstall|unpublish)$/
const ONLY_LOOKING = /^(ls|cat|head|tail|wc|pwd|cd|echo|grep|which|stat|du|df)$/

const trees = new WeakMap<readonly string[], RuleNode>()

/** The rules that between them cover every part of the command, or null. */
export function matchRules(command: string, rules: readonly string[]): string[] | null {
  if (rules.length === 0) return null
  const matched = simpleCommands(command)?.map((part) => ruleFor(part, treeOf(rules)))
  return matched?.every((rule) => rule !== undefined) ? [...new Set(matched)] : null
}

/** The narrowest useful rules for the parts that `rules` does not cover. Empty if no rule could match. */
export function proposeRules(command: string, rules: readonly string[]): string[] {
  const uncovered = simpleCommands(command)?.filter((part) => !ruleFor(part, treeOf(rules))) ?? []
  const proposed = uncovered.map((part) =>
    part
      .slice(0, prefixLength(part))
      .map(({ text }) => text)
      .join(' '),
  )
  return matchRules(command, [...rules, ...proposed]) ? [...new Set(proposed)] : []
}

/** Whether a prefix rule for this command would allow much more harm than the command itself does. */
export function needsExactRule(command: string, rules: readonly string[]): boolean {
  const uncovered = simpleCommands(command)?.filter((part) => !ruleFor(part, treeOf(rules))) ?? []
  return uncovered.some((part) => isDestructive(wordsOf(part)) || runsAnything(wordsOf(part)))
}

export function warningFor(rule: string): string | null {
  const tokens = tokensOf(rule)
  if (!tokens) return 'This rule can never match. A rule is the first words of one simple command.'
  if (/[^\S \t]/.test(rule))
    return 'This rule has a special space, as pasted text can, so it will not match a typed command.'
  const words = wordsOf(tokens)
  if (runsAnything(words))
    return `"${rule}" can run any program, so this rule allows anything that the sandbox does.`
  if (isDestructive(words))
    return 'This rule also covers any further arguments, which can delete or overwrite other things. An exact command is safer.'
  return RUNNERS.test(words[0] ?? '')
    ? `${words[0]} runs code that a client may be able to change, so this rule can allow anything that the sandbox does.`
    : null
}

/** The program's bare name and its arguments. */
function wordsOf(part: Token[]): string[] {
  const [program = '', ...rest] = part
    .filter((token) => !token.isVariable)
    .map(({ text, value }) => value ?? text)
  return [basename(program), ...rest]
}

function runsAnything([name = '', ...rest]: string[]): boolean {
  if (RUNNERS.test(name)) return rest.every((word) => word.startsWith('-'))
  return (
    RUNNING_SUBCOMMANDS.test([name, ...rest].join(' ')) || (WITH_SUBCOMMANDS.test(name) && rest.length === 0)
  )
}

function isDestructive([name = '', ...rest]: string[]): boolean {
  if (ONLY_LOOKING.test(name)) return false
  if (DESTRUCTIVE_PROGRAMS.test(name) || rest.some((word) => DESTRUCTIVE_VERBS.test(word))) return true
  // A runner's arguments can name another program, as in `xargs shred` or `npx rimraf`.
  const isRunner = RUNNERS.test(name) || RUNNING_SUBCOMMANDS.test(`${name} ${rest[0]}`)
  const programs = isRunner ? [name, ...rest.map((word) => basename(word))] : [name]
  return (
    programs.some((program) => DESTRUCTIVE_PROGRAMS.test(program)) ||
    (programs.includes('git') && rest.some((word) => DESTRUCTIVE_GIT_SUBCOMMANDS.test(word)))
  )
}

function prefixLength(part: Token[]): number {
  const [program, subcommand, third] = part.map(({ value }) => value ?? '')
  const isName = (word: string | undefined): boolean => /^\w[\w:.-]*$/.test(word ?? '')
  let length = part.length
  if (ONLY_LOOKING.test(program ?? '')) length = 1
  else if (
    WITH_SUBCOMMANDS.test(program ?? '') &&
    isName(subcommand) &&
    !RUNNING_SUBCOMMANDS.test(`${program} ${subcommand}`)
  ) {
    length = SUBCOMMAND_GROUPS.test(`${program} ${subcommand}`) ? (isName(third) ? 3 : part.length) : 2
  }
  return Math.max(length, part.findLastIndex((token) => token.isVariable) + 1)
}

function ruleFor(part: Token[], tree: RuleNode): string | undefined {
  const lastVariable = part.findLastIndex((token) => token.isVariable)
  let node: RuleNode | undefined = tree
  for (const [index, token] of part.entries()) {
    node = node?.next.get(keyOf(token))
    if (node?.rule !== undefined && index >= lastVariable) return node.rule
  }
  return undefined
}

/** A tree of words, so that a match costs the same with a thousand rules as with one. */
function treeOf(rules: readonly string[]): RuleNode {
  const known = trees.get(rules)
  if (known) return known
  const root: RuleNode = { next: new Map() }
  for (const rule of rules) {
    let node = root
    for (const token of tokensOf(rule) ?? []) {
      const next = node.next.get(keyOf(token)) ?? { next: new Map() }
      node.next.set(keyOf(token), next)
      node = next
    }
    if (node !== root) node.rule ??= rule
  }
  trees.set(rules, root)
  return root
}

function tokensOf(rule: string): Token[] | undefined {
  const parts = simpleCommands(rule)
  return parts?.length === 1 ? parts[0] : undefined
}

function keyOf({ text, value }: Token): string {
  return value === null ? `shell ${text}` : `word ${value}`
}
