// The system whose rules the app follows. It is chosen once, with the paths, and every part is handed it as
// `paths.platform`. That lets the tests play macOS on Linux, so read `process.platform` only for a fact
// about the running kernel or desktop, such as the number of a flag.

export type Platform = 'linux' | 'darwin'

/** The app refuses to start on Windows, and WSL 2 is Linux. */
export function runningPlatform(): Platform {
  return process.platform === 'darwin' ? 'darwin' : 'linux'
}
