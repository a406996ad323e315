// What keeps the bundles that stay in memory small.
import { build } from 'esbuild'
import { expect, test } from 'vitest'
import { bundleOptions } from './bundles.ts'

function bundle(name) {
  const options = bundleOptions()
  const entryPoints = options.entryPoints.filter(({ out }) => out === name)
  const plugins = options.plugins.filter(({ name }) => name !== 'web-assembly')
  return build({ ...options, entryPoints, plugins, write: false, metafile: true })
}

// esbuild escapes the characters in strings, but not those in regular expressions.
test("main's source is ASCII, since one wider character makes V8 keep all of it at two bytes each", async () => {
  const { outputFiles } = await bundle('main')
  expect(outputFiles[0].text.match(/\P{ASCII}.{0,40}/gu)).toBeNull()
})

test.each(['network-proxy', 'timeline'])('%s checks no schema, and so loads no zod', async (name) => {
  const { metafile } = await bundle(name)
  expect(Object.keys(metafile.inputs).filter((file) => file.includes('/zod/'))).toEqual([])
})
