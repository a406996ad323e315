export type GrantScope =
  /** Write and run confined commands in this folder. */
  | { kind: 'folder'; path: string }
  /** These paths, and all that is below those of them that are in `folders`. */
  | { kind: 'paths'; paths: readonly string[]; folders: readonly string[]; access: 'read' | 'write' }
  /** This exact command in this folder. `input` is the digest of its standard input, if it has any. */
  | { kind: 'command'; command: string; cwd: string; input: string | null; network: boolean }
  /** Whatever is typed into this terminal. */
  | { kind: 'terminal'; terminalId: string }
  | { kind: 'server-tool'; tool: string }
  | { kind: 'sites'; patterns: readonly string[] }
  /** With `call`, only the call of that digest, whose steps the user saw. */
  | { kind: 'app'; executable: string; call?: string }

export interface GrantTerms {
  scope: GrantScope
  durationMs: number
  /** Used up by the first call that it allows. */
  singleUse?: boolean
  /** Strict would not have given it, so turning Strict on ends it. */
  lenient?: boolean
}

export interface Grant extends GrantTerms {
  id: string
  clientId: string
  grantedAt: number
  expiresAt: number
}

export const SHORT_GRANT_MS = 15 * 60_000
export const FOLDER_GRANT_MS = 4 * 3_600_000

export function describeScope(scope: GrantScope): string {
  switch (scope.kind) {
    case 'folder':
      return `Write and run confined commands in ${scope.path}`
    case 'paths':
      return `${scope.access === 'write' ? 'Read and write' : 'Read'} ${scope.paths.map((path) => (scope.folders.includes(path) ? `all of ${path}` : path)).join(', ')}`
    case 'command':
      return `Run ${scope.command} in ${scope.cwd}${scope.input ? ', with the same input' : ''}${scope.network ? '' : ', without the network'}`
    case 'terminal':
      return `${scope.terminalId.startsWith('run_') ? 'Send messages to' : 'Type anything into terminal'} ${scope.terminalId}`
    case 'server-tool':
      return `Use ${scope.tool}`
    case 'sites':
      return `Use your browser on ${scope.patterns.join(', ')}`
    case 'app':
      return `Control ${scope.executable}`
  }
}
