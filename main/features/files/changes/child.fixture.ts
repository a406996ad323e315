// Makes one change in a process of its own, which can be killed or can give up root.
// Arguments: the data folder, "crash" or "as-user", then the files to fill with NEW CONTENT.
import { join } from 'node:path'
import { Addon } from '../../../lib/disk/addon.ts'
import { drawRewrite } from '../tools/rewrite.ts'
import { Changes } from './changes.ts'
import { readWhole } from './entries.ts'
import { UndoStore } from './undo-store.ts'

const [data, how, ...paths] = process.argv.slice(2)
const addon = new Addon(join(import.meta.dirname, '../../../../dist/native'))
// Loads the addon while this process can still read it.
addon.copyAttributes(-1, -1)
// Only a new file is renamed this way, so the files before it in the change are done by then.
if (how === 'crash') addon.renameExclusive = () => process.kill(process.pid, 'SIGKILL')
if (how === 'as-user' && process.getuid() === 0) {
  process.setgid(65534)
  process.setuid(65534)
}
await new Changes(new UndoStore(data, { earliest: Date.now, latest: Date.now }), addon)
  .make({ clientId: 'client', paths, keepsInode: () => false }, async (draft) => {
    for (const path of paths)
      await drawRewrite(draft, { path, before: await readWhole(path), after: Buffer.from('NEW CONTENT') })
  })
  .then(
    () => console.log('ok'),
    (error) => console.log(`${error.code}: ${error.message}`),
  )
