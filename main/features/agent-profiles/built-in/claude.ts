// Claude Code, as version 2.1 keeps its files and renews its token.
import type { AgentProfileInput } from '../../../model/agent-profile.ts'

const variable = (name: string): string[] => [`$${name}`, `~/.claude/settings.json#env/${name}`]

const api = {
  hosts: ['api.anthropic.com'],
  // A user's settings overrule their terminal.
  baseUrl: variable('ANTHROPIC_BASE_URL').toReversed(),
  // Other paths ask, since one of them makes a new API key, which the run could then read.
  writes: [
    ...['POST /v1/messages', 'POST /v1/messages/count_tokens'],
    ...['POST /api/eval/*', 'POST /api/event_logging/**', 'POST /api/claude_code/metrics'],
  ],
}

const MESSAGE_KEYS = [
  ...['parentUuid', 'logicalParentUuid', 'isSidechain', 'type', 'subtype', 'uuid', 'timestamp', 'sessionId'],
  ...['cwd', 'gitBranch', 'version', 'userType', 'entrypoint', 'slug', 'agentId', 'promptId', 'requestId'],
  ...['message', 'content', 'level', 'durationMs', 'error', 'isApiErrorMessage', 'isMeta'],
  ...['attachment', 'rendered', 'renderedRole', 'renderedBesideToolResult'],
  ...['toolUseResult', 'sourceToolUseID', 'sourceToolAssistantUUID'],
  ...['isCompactSummary', 'isVisibleInTranscriptOnly', 'compactMetadata'],
]
const LABEL_KEYS = ['type', 'sessionId', 'leafUuid', 'summary', 'customTitle', 'aiTitle', 'tag', 'lastPrompt']

export const claude: AgentProfileInput = {
  title: 'Claude Code',
  // On the command line it also overrules a project's settings.
  args: ['--settings={"sandbox":{"enabled":false}}'],
  env: {
    // Otherwise it keeps a file directly in home, which a run cannot write.
    CLAUDE_CONFIG_DIR: '{home}/.claude',
    DISABLE_AUTOUPDATER: '1',
    DISABLE_ERROR_REPORTING: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    // Without it, root cannot turn the permission prompts off.
    IS_SANDBOX: '1',
  },
  passEnv: [
    ...['ANTHROPIC_BASE_URL', 'ANTHROPIC_MODEL', 'CLAUDE_CODE_SUBAGENT_MODEL', 'MAX_THINKING_TOKENS'],
    ...['OPUS', 'SONNET', 'HAIKU'].map((model) => `ANTHROPIC_DEFAULT_${model}_MODEL`),
    ...['DISABLE_TELEMETRY', 'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC'],
  ],
  keys: [
    {
      ...api,
      label: 'your Claude sign-in',
      from: ['~/.claude/.credentials.json#claudeAiOauth/accessToken'],
      oauth: {
        tokenUrl: 'https://platform.claude.com/v1/oauth/token',
        clientId: '9d1c250a-e61b-44d9-88ed-5944d1962f5e',
        encoding: 'json',
        refreshToken: 'claudeAiOauth/refreshToken',
        expiresAt: 'claudeAiOauth/expiresAt',
        lock: '.oauth_refresh.lock',
      },
    },
    {
      ...api,
      label: 'your Anthropic API key',
      from: [...variable('ANTHROPIC_API_KEY'), '~/.claude.json#primaryApiKey'],
      headers: ['X-Api-Key'],
    },
    {
      ...api,
      label: 'your Claude token',
      from: [...variable('ANTHROPIC_AUTH_TOKEN'), ...variable('CLAUDE_CODE_OAUTH_TOKEN')],
    },
  ],
  folders: ['~/.claude'],
  movedBy: { '~/.claude': '$CLAUDE_CONFIG_DIR', '~/.claude.json': '$CLAUDE_CONFIG_DIR/.claude.json' },
  settings: [
    { file: '~/.claude/.credentials.json', keep: ['claudeAiOauth'], isSignIn: true },
    { file: '~/.claude/settings.json' },
    { file: '~/.claude/keybindings.json' },
    {
      file: '~/.claude.json',
      as: '~/.claude/.claude.json',
      // The rest tells of the user's other projects.
      keep: [
        ...['hasCompletedOnboarding', 'lastOnboardingVersion', 'theme', 'editorMode', 'userID'],
        ...['oauthAccount', 'primaryApiKey', 'bypassPermissionsModeAccepted'],
        ...['projects/{folder}/hasTrustDialogAccepted', 'projects/{folder}/allowedTools'],
      ],
      set: { 'mcpServers/drawbridge': { type: 'stdio', command: '{relay}', args: ['connect', '--run'] } },
    },
  ],
  instructions: [
    ...['CLAUDE.md', 'rules', 'skills', 'commands', 'agents', 'output-styles', 'hooks'],
    'projects/{dashedFolder}/memory',
  ].map((name) => `~/.claude/${name}`),
  readOnly: ['~/.claude/plugins', '~/.claude/local'],
  ownServers: ['~/.claude.json#mcpServers', '~/.claude.json#projects/{folder}/mcpServers'],
  conversations: {
    folder: '~/.claude/projects/{dashedFolder}',
    cwd: 'cwd',
    // Other lines and keys hold a permission mode, a worktree, an agent to run as, and files to restore.
    lines: [
      ...['user', 'assistant', 'system', 'attachment'].map((type) => ({
        when: { type },
        keep: MESSAGE_KEYS,
      })),
      ...['summary', 'custom-title', 'ai-title', 'tag', 'last-prompt'].map((type) => ({
        when: { type },
        keep: LABEL_KEYS,
      })),
    ],
  },
  commands: {
    folder: '~/.claude/projects/{dashedFolder}',
    when: { type: 'tool_use', name: 'Bash' },
    at: 'input/command',
  },
}
