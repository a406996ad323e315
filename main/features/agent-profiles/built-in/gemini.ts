// Gemini CLI, as version 0.72 keeps its files and renews its token.
import type { AgentProfileInput } from '../../../model/agent-profile.ts'

const CHATS = '~/.gemini/tmp/{markedFolder}/chats'
const ABOUT_CHAT = ['sessionId', 'projectHash', 'startTime', 'lastUpdated', 'kind', 'summary', 'messages']
/** Among the others is `directories`, which Gemini CLI adds to its workspace when it resumes. */
const CHAT_KEYS = [
  ...ABOUT_CHAT.flatMap((key) => [key, `$set/${key}`]),
  ...['id', 'timestamp', 'type', 'content', 'displayContent', 'toolCalls', 'thoughts', 'tokens', 'model'],
  ...['$patch', '$rewindTo'],
]

export const gemini: AgentProfileInput = {
  title: 'Gemini CLI',
  env: { GEMINI_SANDBOX: 'false' },
  passEnv: ['GEMINI_MODEL', 'GOOGLE_CLOUD_PROJECT', 'GOOGLE_GEMINI_BASE_URL'],
  keys: [
    {
      label: 'your Google sign-in',
      from: ['~/.gemini/oauth_creds.json#access_token'],
      // The token opens all of the user's Google Cloud, so it goes to no other of Google's hosts.
      hosts: ['cloudcode-pa.googleapis.com', 'oauth2.googleapis.com'],
      writes: ['POST /*'],
      oauth: {
        tokenUrl: 'https://oauth2.googleapis.com/token',
        clientId: '681255809395-oo8ft2oprdrnp9e3aqf6av3hmdib135j.apps.googleusercontent.com',
        clientSecretPattern: 'OAUTH_CLIENT_SECRET = "([\\w-]+)"',
        refreshToken: 'refresh_token',
        expiresAt: 'expiry_date',
        idToken: 'id_token',
      },
    },
    {
      label: 'your Gemini API key',
      from: ['$GEMINI_API_KEY'],
      hosts: ['generativelanguage.googleapis.com'],
      baseUrl: ['$GOOGLE_GEMINI_BASE_URL'],
      headers: ['X-Goog-Api-Key'],
    },
  ],
  envFiles: ['~/.gemini/.env'],
  folders: ['~/.gemini', '~/.agents'],
  movedBy: { '~/.gemini': '$GEMINI_CLI_HOME/.gemini' },
  settings: [
    { file: '~/.gemini/oauth_creds.json', isSignIn: true },
    { file: '~/.gemini/google_accounts.json' },
    { file: '~/.gemini/trustedFolders.json' },
    {
      file: '~/.gemini/settings.json',
      drop: ['mcpServers', 'tools/sandbox'],
      set: {
        'security/toolSandboxing': false,
        'general/enableAutoUpdate': false,
        'general/enableAutoUpdateNotification': false,
        'privacy/usageStatisticsEnabled': false,
        'mcpServers/drawbridge': { command: '{relay}', args: ['connect', '--run'] },
      },
    },
  ],
  instructions: [
    ...['GEMINI.md', 'skills', 'commands', 'agents', 'policies'].map((name) => `~/.gemini/${name}`),
    '~/.agents/skills',
  ],
  ownServers: ['~/.gemini/settings.json#mcpServers'],
  conversations: { folder: CHATS, marker: '.project_root', lines: [{ keep: CHAT_KEYS }] },
  commands: { folder: CHATS, when: { name: 'run_shell_command' }, at: 'args/command' },
}
