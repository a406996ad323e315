import { expect, test } from 'vitest'
import { findPaths } from './paths.ts'

const LINK = '/.drawbridge/bin/drawbridge'

test.each([
  ['a checkout', '/code/drawbridge', '/code/drawbridge', '/code/drawbridge/native/cli/drawbridge'],
  ["npm's folder", '/v24/lib/node_modules/drawbridge', '/v24/lib/node_modules/drawbridge', LINK],
  ['an archive', '/resources/drawbridge/resources/app.asar', '/resources/drawbridge', LINK],
  ['a macOS bundle', '/Apps/Drawbridge.app/Contents/Resources/app.asar', '/Apps/Drawbridge.app', LINK],
])('in %s, the whole install is the app, and the command is one that lasts', (_kind, root, app, cli) => {
  const paths = findPaths('/', root)
  expect(paths).toMatchObject({ app, cli })
  for (const path of [paths.native, paths.extension, paths.assets, paths.launcher])
    expect(path).not.toContain('/app.asar/')
})
