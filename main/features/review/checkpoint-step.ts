// Shows a checkpoint of an earlier version as one step, which leads from the checkpoint to the present.
import type { Checkpoint } from '../../../preload/contract/timeline.ts'
import { Failure } from '../../model/failure.ts'
import { changesBetween } from './changes.ts'
import { Draft } from './store/draft.ts'
import type { Objects } from './store/objects.ts'
import type { CheckpointContents } from './store/records.ts'
import type { StepWithChanges } from './work.ts'

export function checkpointAsStep(
  objects: Objects,
  { about, contents }: { about: Checkpoint; contents: CheckpointContents },
  folder: string,
  after: string,
): StepWithChanges {
  if (about.folder !== folder) throw new Failure('invalid_input', `That checkpoint is of ${about.folder}.`)
  const draft = new Draft(objects, contents.tree)
  const git = draft.get('.git')
  if (git && contents.history)
    draft.set('.git', { ...git, stamp: '', kind: 'folder', hash: contents.history })
  const before = draft.commit()
  const share = contents.only && { paths: contents.only, isExact: true }
  return {
    ...{ id: 0, at: about.at, author: 'unknown', basis: 'gap', who: about.client, group: 'checkpoint' },
    ...{ title: 'Everything since the checkpoint', before, after },
    changes: changesBetween(objects, before, after, share),
  }
}
