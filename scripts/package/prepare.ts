// Adds to dist what npm's tarball needs beside the build. The package has no dependencies and carries
// all but Electron, because `npm install --global` of a git URL loses a package's dependencies.
import { writeFileSync } from 'node:fs'
import { writeLicences } from './licences.mjs'
import { copyUnbundled } from './unbundled.mjs'

await writeLicences()
copyUnbundled('dist/node_modules')
writeFileSync('dist/platform', `${process.platform}-${process.arch}`)
