import { fork } from 'node:child_process'

const PARENT_PORT = `process.parentPort = {
  postMessage: (message) => process.send(message),
  on: (_, listener) => process.on('message', (data) => listener({ data })),
}
process.on('disconnect', () => process.exit())
// Node would save its compile cache at the exit, which a killed child does not reach.
setTimeout(process.getBuiltinModule('module').flushCompileCache, 1000).unref()`

/** Starts a bundle in plain Node as Electron starts a utility process, behind the command `prefix` if given. */
export function forkUtility(bundle, _serviceName, prefix = []) {
  const preload = `data:text/javascript,${encodeURIComponent(PARENT_PORT)}`
  const [execPath, ...execArgv] = [...prefix, process.execPath, '--import', preload]
  const env = { NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE }
  const child = fork(bundle, { execPath, execArgv, env, serialization: 'advanced' })
  return Object.assign(child, { postMessage: (message) => child.send(message, () => {}) })
}
