// Codex, as version 0.177 keeps its files and renews its token.
import type { AgentProfileInput } from '../../../model/agent-profile.ts'

const CONFIG = '~/.codex/config.toml'
const PROVIDER = `${CONFIG}#model_providers/*`
/** Other paths ask, since they start tasks in the cloud and use the account's connectors. */
const MODEL_WRITES = ['POST /v1/responses', 'POST /v1/responses/**', 'POST /backend-api/codex/**']

const OPENING_KEYS = [
  ...['session_id', 'id', 'forked_from_id', 'parent_thread_id', 'timestamp', 'cwd', 'git', 'originator'],
  ...['cli_version', 'source', 'thread_source', 'model_provider', 'base_instructions'],
  ...['history_mode', 'history_base', 'context_window'],
]
const SUMMARY_KEYS = [
  ...['message', 'replacement_history', 'replacement_history_metadata'],
  ...['window_number', 'window_id', 'first_window_id', 'previous_window_id'],
]
const EVENTS = [
  ...['task_started', 'task_complete', 'turn_aborted', 'thread_rolled_back', 'context_compacted'],
  ...['item_completed', 'user_message', 'agent_message', 'agent_reasoning', 'token_count'],
]
const withPayload = (keys: string[]): string[] => [
  ...['timestamp', 'ordinal', 'type'],
  ...keys.map((key) => `payload/${key}`),
]

export const codex: AgentProfileInput = {
  title: 'Codex',
  // It fetches its announcements there at each start, and no setting turns that off.
  hosts: ['raw.githubusercontent.com'],
  // On the command line it also overrules a project's settings, and those that a conversation has saved.
  args: ['-c', 'sandbox_mode="danger-full-access"'],
  keys: [
    {
      label: 'your ChatGPT sign-in',
      from: ['~/.codex/auth.json#tokens/access_token'],
      hosts: ['chatgpt.com'],
      baseUrl: [`${CONFIG}#chatgpt_base_url`],
      writes: MODEL_WRITES,
      oauth: {
        tokenUrl: 'https://auth.openai.com/oauth/token',
        clientId: 'app_EMoamEEZ73f0CkXaXp7hrann',
        encoding: 'json',
        refreshToken: 'tokens/refresh_token',
        idToken: 'tokens/id_token',
        renewedAt: 'last_refresh',
      },
    },
    {
      label: 'your OpenAI API key',
      from: ['~/.codex/auth.json#OPENAI_API_KEY', '$CODEX_API_KEY'],
      hosts: ['api.openai.com', 'chatgpt.com'],
      baseUrl: [`${CONFIG}#openai_base_url`],
      writes: MODEL_WRITES,
    },
    {
      label: 'your key for *',
      from: [`$${PROVIDER}/env_key`, `${PROVIDER}/experimental_bearer_token`],
      baseUrl: [`${PROVIDER}/base_url`],
    },
  ],
  envFiles: ['~/.codex/.env'],
  folders: ['~/.codex', '~/.agents'],
  movedBy: { '~/.codex': '$CODEX_HOME' },
  settings: [
    { file: '~/.codex/auth.json', isSignIn: true },
    {
      file: CONFIG,
      drop: ['mcp_servers', 'sqlite_home', 'log_dir'],
      set: {
        sandbox_mode: 'danger-full-access',
        cli_auth_credentials_store: 'file',
        check_for_update_on_startup: false,
        // Connectors act in the user's other accounts, past the gate.
        'features/apps': false,
        // Plugins are fetched from GitHub at each start.
        'features/plugins': false,
        // A shared daemon would run one run's commands in another's sandbox.
        'features/daemon_auto_start': false,
        'mcp_servers/drawbridge': { command: '{relay}', args: ['connect', '--run'] },
      },
    },
    { file: '~/.codex/hooks.json' },
  ],
  instructions: [
    ...['AGENTS.md', 'AGENTS.override.md', 'skills', 'prompts', 'rules'].map((name) => `~/.codex/${name}`),
    '~/.agents/skills',
  ],
  readOnly: ['~/.codex/packages'],
  ownServers: [`${CONFIG}#mcp_servers`],
  conversations: {
    folder: '~/.codex/sessions',
    cwd: 'payload/cwd',
    // Codex takes its sandbox and its writable folders from other lines and keys when it resumes.
    lines: [
      { when: { type: 'session_meta', 'payload/cwd': '{folder}' }, keep: withPayload(OPENING_KEYS) },
      { when: { type: 'compacted' }, keep: withPayload(SUMMARY_KEYS) },
      { when: { type: 'response_item' } },
      ...EVENTS.map((event) => ({ when: { type: 'event_msg', 'payload/type': event } })),
    ],
  },
  commands: { folder: '~/.codex/sessions', when: { type: 'CommandExecution' }, at: 'command' },
}
