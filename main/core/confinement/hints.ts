// Recognises trouble that the sandbox probably caused, in what a confined command printed. Some
// programs print such an error and exit 0, so the exit code plays no part.
import type { Confinement } from '../../model/confinement.ts'

const WAY_OUT =
  'Only if nothing else will do, run just the step that needs it with `unconfined: true`, which asks the user.'
/** Errors come at the start or the end, and a flood must not cost main time. */
const EXAMINED_AT_EACH_END = 16_000

interface Hint {
  when: RegExp
  applies?(confinement: Confinement): boolean
  /** The cause, and then what to try without leaving the sandbox. */
  cause: string
}

/** What native/git/refusal.bash prints. */
const GIT_WAS_REFUSED = /Drawbridge did not run `git /

const BLOCKED = 'Read-only file system|Device or resource busy|Operation not permitted|EROFS|EBUSY'

/** The first that matches is given, so the specific come before the general. */
const HINTS: Hint[] = [
  {
    when: /gpg failed to sign|cannot run (gpg|ssh-keygen)|Couldn't (load public key|get agent socket|find key in agent)|failed to write commit object/,
    cause:
      "The user's git config signs commits, and this one was not signed: the user may have refused, or their key may be locked. `git commit --no-gpg-sign` works, if an unsigned commit will do.",
  },
  {
    when: /could not (write|lock) config file|could not set '[\w.-]{1,200}'|unable to write upstream branch configuration/i,
    cause:
      'This git config cannot be written in the sandbox, unlike that of a repository in a writable folder. The setting was not saved, even if the command reports success. `git -c KEY=VALUE` sets it for one command.',
  },
  {
    when: new RegExp(`(\\.git|\\.husky|\\.vscode|\\.mcp\\.json|hooks/)[^\\n]{0,200}(${BLOCKED})`),
    cause:
      "Files that execute later (hooks in the work tree, editor tasks, clients' configs) are read-only in the sandbox, as are folders not allowed for writing. fs_write can ask the user for one file.",
  },
  {
    when: /Read-only file system|EROFS|Device or resource busy|EBUSY/i,
    cause:
      'The sandbox can write only to /tmp ($TMPDIR on macOS) and the folders allowed for writing (see bridge_status), and not to files in them that execute later. Install or write into the project or /tmp instead, or ask the user to allow the folder.',
  },
  {
    when: /Could not resolve host|Temporary failure in name resolution|Network is unreachable|EAI_AGAIN|ENETUNREACH|ENOTFOUND|ECONNREFUSED|Connection refused|(Couldn't|Failed to) connect to/i,
    applies: ({ network }) => network === 'off',
    cause:
      "The network is off for this client, and the sandbox's localhost is its own. Try the tool's offline mode, or ask the user to turn the network on.",
  },
  {
    when: /unable to get local issuer certificate|server certificate verification failed|self.signed certificate in certificate chain|SELF_SIGNED_CERT_IN_CHAIN|UNABLE_TO_GET_ISSUER_CERT|CERTIFICATE_VERIFY_FAILED|certificate signed by unknown authority|invalid peer certificate: UnknownIssuer|PKIX path building failed/,
    cause:
      "The certificate's authority is not trusted. If it is a company's, ask the user to name its file in SSL_CERT_FILE and NODE_EXTRA_CA_CERTS in their shell profile, and to restart Drawbridge. Do not turn the check off.",
  },
  {
    when: /Permission denied \(publickey|Host key verification failed|could not read Username|connection to your authentication agent|gh auth login|ENEEDAUTH|code E401|Unable to locate credentials/,
    cause:
      "The user's keys, tokens and ssh-agent are out of the sandbox's reach. What is public can be fetched by its https address. For a token, the user can add a credential in Drawbridge.",
  },
  {
    when: /connect to the Docker daemon|docker\.sock|podman\.sock|Failed to connect to (user scope )?bus|(cannot|can't|unable to) open display|Missing X server|\.s\.PGSQL\.\d+" failed/i,
    cause:
      "Local sockets (Docker, the display, the session bus, databases) are out of the sandbox's reach. Try a headless mode or `xvfb-run`, or start a server of your own in the sandbox.",
  },
  {
    when: /"no new privileges" flag|sudo(\.conf)? (is owned by|must be owned by) uid|effective uid is not 0/,
    cause:
      'Nothing gains privileges in the sandbox. Install into the project instead, or ask the user to install it.',
  },
  {
    when: /not a git repository.{0,40}mount point/,
    cause:
      'The sandbox shows only the allowed folders, so git cannot see a repository that starts above them. Ask the user to allow the repository’s top folder.',
  },
  {
    when: /Permission denied|EACCES|unsupported file type|can only add regular files/,
    applies: ({ folders }) => folders.some(({ hide }) => hide.length > 0),
    cause:
      'The user has hidden some files in the allowed folders, and those cannot be opened. Leave them out of the command.',
  },
]

const MISSING = /No such file or directory|No such file|ENOENT|Directory nonexistent|can't cd to/
const PRIVATE_PATH =
  /(?<![\w.~/-])(?:\/(?:home|Users|root|mnt|media|srv|var|run|tmp\/[^\s/]+)\/)[^\s'"`:,)]*/g

export function sandboxHint(output: string, confinement: Confinement): string | null {
  const examined =
    output.length > 2 * EXAMINED_AT_EACH_END
      ? `${output.slice(0, EXAMINED_AT_EACH_END)}\n${output.slice(-EXAMINED_AT_EACH_END)}`
      : output
  if (GIT_WAS_REFUSED.test(examined)) return adviceOnRefusedGit(examined)
  // The broker has given the cause itself, and a refusal must not come with a way around it.
  if (/^(error: )?Drawbridge: /m.test(examined)) return null
  const hint = HINTS.find(({ when, applies }) => (applies?.(confinement) ?? true) && when.test(examined))
  const cause = hint?.cause ?? unseenPath(examined, confinement)
  return cause && `${cause} ${WAY_OUT}`
}

function adviceOnRefusedGit(output: string): string {
  return output.includes('protected_files: [')
    ? 'That git command changed nothing. Call shell_exec with it again, and pass the protected_files that its error lists.'
    : 'That git command changed nothing. Only the user can change the files that its error lists.'
}

function unseenPath(output: string, { folders }: Confinement): string | null {
  if (!MISSING.test(output)) return null
  const named = output.split('\n').flatMap((line) => (MISSING.test(line) && line.match(PRIVATE_PATH)) || [])
  const unseen = named.find((path) => !folders.some((folder) => `${path}/`.startsWith(`${folder.path}/`)))
  return unseen
    ? 'A path outside the allowed folders may exist, but the sandbox does not show it. fs_read can ask the user for one file.'
    : null
}
