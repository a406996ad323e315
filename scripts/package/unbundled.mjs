// The three packages that hold binaries, and so are shipped as files: only what runs, and only this platform's.
import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'

const PLATFORM = `${process.platform}-${process.arch}`
const PARTS = {
  keytar: ['lib', `prebuilds/${PLATFORM}`],
  'node-pty': ['lib', process.platform === 'linux' ? 'build/Release/pty.node' : `prebuilds/${PLATFORM}`],
  '@vscode/ripgrep': ['lib'],
  [`@vscode/ripgrep-${PLATFORM}`]: ['bin'],
}

/**
 * @param {string} target The node_modules folder to make.
 * @returns {void}
 */
export function copyUnbundled(target) {
  rmSync(target, { recursive: true, force: true })
  for (const [name, parts] of Object.entries(PARTS)) {
    for (const part of ['package.json', ...parts]) {
      cpSync(join('node_modules', name, part), join(target, name, part), {
        recursive: true,
        filter: (path) => !/\.(map|d\.ts|test\.js)$/.test(path),
      })
    }
  }
}
