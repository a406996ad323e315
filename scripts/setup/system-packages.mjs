// The Debian packages that the app and its tests need.
import { onPath, output, runMeanwhile, stop } from './shell.mjs'

/** @typedef {'compiler' | 'app' | 'tests' | 'bench'} Purpose */

const FOR_COMPILER = ['g++', 'make', 'python3']
const FOR_APP = [
  ...FOR_COMPILER,
  'git',
  'bubblewrap',
  'libsecret-1-0',
  'libgtk-3-0',
  'libnss3',
  'libasound2',
  'libgbm1',
]
const FOR_TESTS = [
  ...FOR_APP,
  'xvfb',
  'xdotool',
  'tmux',
  'openbox',
  'dbus-x11',
  'gnome-keyring',
  'procps',
  'vim-tiny',
  'xterm',
  'x11-utils',
  'xfonts-base',
  'libnotify4',
  'dunst',
  'chromium',
  'caddy',
  'openssl',
  'git-lfs',
  'gnupg',
  'openssh-server',
  'gh',
  'curl',
  'iproute2',
  'python3-pip',
  'pre-commit',
  'mousepad',
  'at-spi2-core',
  'python3-gi',
  'gir1.2-gtk-3.0',
  'gir1.2-gtk-4.0',
  'sway',
  'xwayland',
  'socat',
]
/** sandbox-runtime, a peer in the benchmarks, needs ripgrep. */
const FOR_BENCH = [...FOR_TESTS, 'ripgrep']

/**
 * Installs what is missing as root or in CI. Anyone else is given the command to run.
 * @param {Purpose} purpose
 * @returns {Promise<void>} The installation has started by the time that this is returned.
 */
export async function ensureSystemPackages(purpose) {
  if (process.platform !== 'linux' || !onPath('dpkg-query')) return
  const present = installedNames()
  const needed = { compiler: FOR_COMPILER, app: FOR_APP, tests: FOR_TESTS, bench: FOR_BENCH }[purpose]
  const missing = needed.filter((name) => !present.has(name))
  if (missing.length === 0) return
  const isRoot = process.getuid?.() === 0
  if (!isRoot && !process.env.CI)
    stop(`Some system packages are missing. Run:\n\n  sudo apt-get install ${missing.join(' ')}\n`)
  const script = 'apt-get -qq update && apt-get -qq install -y --no-install-recommends "$@"'
  const command = ['DEBIAN_FRONTEND=noninteractive', 'sh', '-c', script, 'sh', ...missing]
  await runMeanwhile(isRoot ? 'env' : 'sudo', command)
}

/**
 * Counts what a package provides too: newer releases rename libraries, as in libasound2t64.
 * @returns {Set<string>}
 */
function installedNames() {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: dpkg-query's own format
  const table = output('dpkg-query', ['-W', '-f', '${db:Status-Status} ${Package} ${Provides}\n']) ?? ''
  const installed = table.split('\n').filter((line) => line.startsWith('installed '))
  return new Set(installed.flatMap((line) => line.split(/[ ,]+/)))
}
