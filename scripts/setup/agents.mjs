// Installs Claude Code and Gemini CLI into .cache/agents. Only `npm run test:slow` drives them, and they are
// too large for every install.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { root, run } from './shell.mjs'

const PACKAGES = ['@anthropic-ai/claude-code@2.1.358', '@google/gemini-cli@0.72.0']

const prefix = join(root, '.cache/agents')
if (!existsSync(join(prefix, 'node_modules/.package-lock.json')))
  run('npm', ['install', '--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', ...PACKAGES])
