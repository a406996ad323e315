// Exact rules: one whole command in one folder, written as a shell's prompt shows it: `~/shop$ rm -rf build`.

import { abbreviateHome } from '../host/paths.ts'
import type { CommandAction } from './command.ts'

const PROMPT = '$ '

/** The ways to write the rule for this command, the usual one first. Empty if no rule can cover it. */
export function exactRulesFor({ command, cwd, stdin }: CommandAction, home: string): string[] {
  // With the prompt in a folder's name, one rule could be read as another folder and command.
  if (stdin || cwd.includes(PROMPT)) return []
  return [abbreviateHome(cwd, home), cwd].map((folder) => `${folder}${PROMPT}${command.trim()}`)
}

export function warningForExactRule(rule: string): string | null {
  return /^[~/]/.test(rule) && rule.includes(PROMPT)
    ? null
    : 'This rule can never match. Write the folder, "$ " and the command, as in ~/code/shop$ rm -rf build.'
}
