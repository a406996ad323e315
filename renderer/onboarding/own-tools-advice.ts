import type { AppId } from '../../preload/contract/onboarding.ts'

export interface OwnTools {
  name: string
  /** Matches the name that it gives when it connects. */
  claims: RegExp
  how: string
  snippet?: string
  /** Its name on the Agents page, and the program that a run needs besides. */
  run?: { agent: string; adapter?: string }
}

export const OWN_TOOLS = {
  'claude-code': {
    name: 'Claude Code',
    claims: /^claude[- ]code/i,
    how: 'Add this to ~/.claude/settings.json, then restart Claude Code.',
    snippet:
      '"permissions": {\n  "deny": ["Bash", "Edit", "Write", "NotebookEdit", "Read", "Glob", "Grep", "WebFetch"]\n}',
    run: { agent: 'claude', adapter: 'claude-agent-acp' },
  },
  cursor: {
    name: 'Cursor',
    claims: /^cursor/i,
    how: 'Cursor documents no switch that removes them from the editor. To keep its terminal from running commands by itself, open Cursor Settings > Agents > Approvals & Execution, choose Allowlist, leave the list empty and turn its sandbox off. It can still read and edit the open workspace.',
  },
  vscode: {
    name: 'VS Code',
    claims: /^(visual studio code|vs ?code)/i,
    how: 'In the Chat view, choose Agent, press Configure Tools, and clear the built-in tools. Leave drawbridge selected.',
  },
  codex: {
    name: 'Codex',
    claims: /^codex/i,
    how: 'Add this to ~/.codex/config.toml, with the first line above every [table], then restart Codex. It removes the shell, and Codex must ask you before it edits a file itself.',
    snippet: 'sandbox_mode = "read-only"\n\n[features]\nshell_tool = false',
    run: { agent: 'codex', adapter: 'codex-acp' },
  },
  opencode: {
    name: 'opencode',
    claims: /^opencode/i,
    how: 'Add this to ~/.config/opencode/opencode.json, then restart opencode. It leaves only Drawbridge’s tools, so other MCP servers need a line of their own.',
    snippet: '"permission": { "*": "deny", "drawbridge_*": "allow" }',
    run: { agent: 'opencode' },
  },
} satisfies Partial<Record<AppId, OwnTools>>

export function ownToolsOf(id: AppId): OwnTools | undefined {
  return id === 'claude-desktop' ? undefined : OWN_TOOLS[id]
}
