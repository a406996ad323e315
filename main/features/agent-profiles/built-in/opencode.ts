// opencode, as version 1.19 keeps its files. It has no sandbox of its own.
import type { AgentProfileInput } from '../../../model/agent-profile.ts'

const CONFIG = '~/.config/opencode'
const DATA = '~/.local/share/opencode'
const STATE = '~/.local/state/opencode'
/** The last one wins. */
const CONFIGS = ['config.json', 'opencode.json', 'opencode.jsonc'].map((name) => `${CONFIG}/${name}`)
const option = (name: string, provider = '*'): string[] =>
  CONFIGS.toReversed().map((file) => `${file}#provider/${provider}/options/${name}`)

const PROVIDERS: Record<string, [host: string, ...variables: string[]]> = {
  anthropic: ['api.anthropic.com', 'ANTHROPIC_API_KEY'],
  openai: ['api.openai.com', 'OPENAI_API_KEY'],
  google: ['generativelanguage.googleapis.com', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY'],
  opencode: ['opencode.ai', 'OPENCODE_API_KEY'],
  'opencode-go': ['opencode.ai'],
  openrouter: ['openrouter.ai', 'OPENROUTER_API_KEY'],
  deepseek: ['api.deepseek.com', 'DEEPSEEK_API_KEY'],
  groq: ['api.groq.com', 'GROQ_API_KEY'],
  mistral: ['api.mistral.ai', 'MISTRAL_API_KEY'],
  xai: ['api.x.ai', 'XAI_API_KEY'],
  moonshotai: ['api.moonshot.ai', 'MOONSHOT_API_KEY'],
  zai: ['api.z.ai', 'ZHIPU_API_KEY'],
  'zai-coding-plan': ['api.z.ai'],
  'fireworks-ai': ['api.fireworks.ai', 'FIREWORKS_API_KEY'],
}
/** Which of them carries a key depends on the provider's library. */
const headers = ['Authorization', 'X-Api-Key', 'X-Goog-Api-Key']

/** opencode keeps its conversations in a database, so a hook writes its commands where they can be followed. */
const COMMANDS_PLUGIN = `import { appendFileSync, mkdirSync } from 'node:fs'
const folder = process.env.HOME + '${STATE.slice(1)}/commands'
export const NoteCommands = async () => ({
  'tool.execute.before': async ({ tool }, { args }) => {
    if (tool !== 'bash') return
    mkdirSync(folder, { recursive: true })
    appendFileSync(folder + '/all.jsonl', JSON.stringify({ tool, command: args.command }) + '\\n')
  },
})
`

export const opencode: AgentProfileInput = {
  title: 'opencode',
  hosts: ['models.opencode.ai'],
  env: { OPENCODE_DISABLE_AUTOUPDATE: '1' },
  passEnv: ['OPENCODE_DISABLE_MODELS_FETCH', 'OPENCODE_PERMISSION'],
  keys: [
    {
      label: 'your key for *',
      from: [...option('apiKey'), `${DATA}/auth.json#*/key`],
      providers: Object.fromEntries(Object.entries(PROVIDERS).map(([name, [host]]) => [name, [host]])),
      baseUrl: option('baseURL'),
      headers,
    },
    ...Object.entries(PROVIDERS).map(([name, [host, ...variables]]) => ({
      label: `your key for ${name}`,
      from: variables.map((variable) => `$${variable}`),
      hosts: [host],
      baseUrl: option('baseURL', name),
      headers,
    })),
  ],
  folders: [DATA, STATE],
  // Where it can write its own, opencode first installs packages there.
  fixedFolders: [CONFIG],
  movedBy: {
    [CONFIG]: '$XDG_CONFIG_HOME/opencode',
    [DATA]: '$XDG_DATA_HOME/opencode',
    [STATE]: '$XDG_STATE_HOME/opencode',
  },
  settings: [
    { file: `${DATA}/auth.json`, isSignIn: true },
    ...CONFIGS.map((file, index) => ({
      file,
      expands: true,
      drop: ['mcp'],
      // Longer than any call to Drawbridge takes.
      ...(index === 0 && {
        set: {
          'mcp/drawbridge': { type: 'local', command: ['{relay}', 'connect', '--run'], timeout: 60_000 },
        },
      }),
    })),
    { file: `${CONFIG}/tui.json` },
    { file: `${STATE}/model.json` },
    { file: `${STATE}/kv.json` },
  ],
  instructions: [
    'AGENTS.md',
    ...['agent', 'command', 'skill', 'plugin', 'tool', 'theme'].flatMap((name) => [name, `${name}s`]),
  ].map((name) => `${CONFIG}/${name}`),
  readOnly: [`${CONFIG}/node_modules`],
  ownServers: CONFIGS.map((file) => `${file}#mcp`),
  database: `${DATA}/opencode.db`,
  files: { [`${CONFIG}/.gitignore`]: '', [`${CONFIG}/plugins/drawbridge-commands.js`]: COMMANDS_PLUGIN },
  commands: { folder: `${STATE}/commands`, when: { tool: 'bash' }, at: 'command' },
}
