// macOS cannot mount a client's own folders over the user's, so each tool is told where its things are.
import { join } from 'node:path'
import type { SandboxSpec } from '../backend.ts'

/** Each variable, with the name of its folder among the client's caches. */
const CACHES = {
  XDG_CACHE_HOME: 'cache',
  XDG_STATE_HOME: 'state',
  NPM_CONFIG_CACHE: 'npm',
  npm_package_config_node_gyp_devdir: 'node-gyp',
  COREPACK_HOME: 'corepack',
  YARN_CACHE_FOLDER: 'yarn-cache',
  YARN_GLOBAL_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  DENO_DIR: 'deno',
  UV_CACHE_DIR: 'uv',
  // `uvx` takes a lock there, and the user's own is read-only.
  UV_TOOL_DIR: 'uv-tools',
  PIP_CACHE_DIR: 'pip',
  POETRY_CACHE_DIR: 'poetry',
  CARGO_HOME: 'cargo',
  GOPATH: 'go',
  GOCACHE: 'go-build',
  GRADLE_USER_HOME: 'gradle',
  MAVEN_USER_HOME: 'maven',
  CLANG_MODULE_CACHE_PATH: 'clang',
}

/** Each variable, with the names under home of the settings whose copy it points to. */
const SETTINGS = {
  GIT_CONFIG_GLOBAL: ['.gitconfig'],
  NPM_CONFIG_USERCONFIG: ['.npmrc'],
  PIP_CONFIG_FILE: ['.config/pip/pip.conf', '.pip/pip.conf'],
  GOENV: ['.config/go/env'],
}

export function seatbeltEnvironment({ store, config, env }: SandboxSpec): Record<string, string> {
  const caches = store.cacheFor('tools')
  const adding = (name: string, option: string): string => [env[name], option].filter(Boolean).join(' ')
  const copies = Object.entries(SETTINGS).flatMap(([variable, names]): [string, string][] => {
    const copy = names.map((name) => config.copies.get(name)).find(Boolean)
    return copy ? [[variable, copy]] : []
  })
  return {
    ...Object.fromEntries(Object.entries(CACHES).map(([variable, name]) => [variable, join(caches, name)])),
    ...Object.fromEntries(copies),
    MAVEN_OPTS: adding('MAVEN_OPTS', `-Dmaven.repo.local=${join(caches, 'maven/repository')}`),
    TMPDIR: store.tmp,
    // Zsh's here-documents, Claude Code and Java do not follow TMPDIR.
    TMPPREFIX: join(store.tmp, 'zsh'),
    CLAUDE_CODE_TMPDIR: store.tmp,
    JAVA_TOOL_OPTIONS: adding('JAVA_TOOL_OPTIONS', `-Djava.io.tmpdir="${store.tmp}"`),
  }
}
