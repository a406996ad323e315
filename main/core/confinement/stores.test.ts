import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { scratchPaths } from '../gate/gate.fixture.ts'
import { discardStore, openStore, pruneStores } from './stores.ts'

test('an owner that comes back while its store is being removed gets an empty one, which stays', async () => {
  const paths = scratchPaths()
  writeFileSync(join(openStore(paths, 'run').tmp, 'old'), '')
  const removal = discardStore(paths, 'run')
  const store = openStore(paths, 'run')
  const cache = store.cacheFor('/.config')
  await removal
  expect([existsSync(cache), readdirSync(store.tmp)]).toEqual([true, []])
  expect(readdirSync(dirname(store.folder))).toEqual([basename(store.folder)])
})

test('a removal that was cut short is finished at the next start', async () => {
  const paths = scratchPaths()
  const { folder } = openStore(paths, 'run')
  mkdirSync(`${folder}-1.discarded`)
  await pruneStores(paths, { earliest: Date.now, latest: Date.now })
  expect(readdirSync(dirname(folder))).toEqual([basename(folder)])
})
