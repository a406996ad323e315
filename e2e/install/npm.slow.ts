import { join } from 'node:path'
import { electronOverride, makeClone, makeTarball } from './clone.ts'
import { doMainJob } from './main-job.ts'
import { test } from './ordinary-user.ts'

/** Installs into a project, with Electron given at install time only. */
async function installLocally(user, source) {
  const cwd = join(user.write('apps/project/package.json', '{}'), '..')
  await user.run('npm', ['install', source], { cwd, env: electronOverride(user) })
  const files = ['drawbridge/dist/main.cjs', 'drawbridge/dist/node_modules/keytar/lib/keytar.js'].map(
    (file) => join(cwd, 'node_modules', file),
  )
  await doMainJob(user, join(cwd, 'node_modules/.bin/drawbridge'), files)
}

/** Leaves the install to get Electron for itself. */
async function installGlobally(user, source) {
  await user.run('npm', ['install', '--global', source])
  const main = join(user.home, 'apps/lib/node_modules/drawbridge/dist/main.cjs')
  await doMainJob(user, join(user.home, 'apps/bin/drawbridge'), [main])
}

for (const [where, install] of Object.entries({
  'in a project': installLocally,
  globally: installGlobally,
})) {
  test(`npm pack's tarball, installed ${where}, does the main job`, async ({ user }) => {
    await install(user, makeTarball(user))
  })

  test(`a git URL, installed ${where}, does the main job`, async ({ user }) => {
    await install(user, `git+file://${await makeClone(user)}`)
  })
}
