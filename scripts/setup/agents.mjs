// Installs Claude Code into .cache/agents. Only `npm run test:slow` drives it, and it is too large for every install.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { root, run } from './shell.mjs'

const PACKAGE = '@anthropic-ai/claude-code@2.1.358'

const prefix = join(root, '.cache/agents')
if (!existsSync(join(prefix, 'node_modules/.package-lock.json')))
  run('npm', ['install', '--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', PACKAGE])
