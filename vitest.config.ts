import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { defineConfig } from 'vitest/config'

// Processes and threads would otherwise compile the same libraries and bundles again and again.
process.env.NODE_COMPILE_CACHE ??= join(import.meta.dirname, '.cache/compiled')

const ALL = '{main,preload,renderer,native,scripts}/**/*.test.{ts,tsx}'

/** Long stories, which `npm run test:slow` plays in the place of `npm test`. */
const SLOW = ['main/**/macos-story.test.ts', 'main/**/same-as-outside.test.ts']

/** What could leave something behind for the next file: mocks, fake time, the process's own state, servers. */
const LASTING = /\bvi\.(?!fn\b)|\bprocess\.(?!platform|execPath|pid|cwd|get)|'node:(net|tls|https?2?|dns)\b/
/** These fixtures end all that they start. */
const TIDY = /\/(audit|documents|files|gate|hide-patterns|packs|pushes|user-commands)\.fixture/

function canShareProcess(file: string): boolean {
  const text = readFileSync(join(import.meta.dirname, file), 'utf8')
  return !LASTING.test(text) && (text.match(/\/[\w-]+\.fixture/g) ?? []).every((name) => TIDY.test(name))
}

const sharing = globSync(ALL, { cwd: import.meta.dirname }).filter(canShareProcess)

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    maxWorkers: 3,
    projects: [
      { extends: true, test: { name: 'alone', include: [ALL], exclude: [...sharing, ...SLOW] } },
      { extends: true, test: { name: 'shared', include: sharing, exclude: SLOW, isolate: false } },
      { extends: true, test: { name: 'slow', include: SLOW } },
    ],
  },
})
