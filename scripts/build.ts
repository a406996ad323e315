import { build as bundle } from 'esbuild'
import { build as buildRenderer } from 'vite'
import { bundleOptions } from './build/bundles.ts'
import { buildNative } from './build/native.ts'
import { buildPhonePage } from './build/phone-page.ts'
import { buildExtension } from './extension.ts'

await Promise.all([
  buildNative(),
  buildExtension(),
  buildPhonePage(),
  bundle(bundleOptions()),
  buildRenderer(),
])
