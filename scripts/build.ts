import { existsSync } from 'node:fs'
import { build as bundle } from 'esbuild'
import { build as buildRenderer } from 'vite'
import { bundleOptions } from './build/bundles.ts'
import { buildNative } from './build/native.ts'

await Promise.all([
  buildNative(),
  bundle(bundleOptions()),
  existsSync('renderer/index.html') && buildRenderer(),
])
