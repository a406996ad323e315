// The specification of a sandbox for given folders, made without a running app.

import { doNothing } from '../../../lib/diagnostics.ts'
import type { Folder } from '../../../model/confinement.ts'
import type { Paths } from '../../host/paths.ts'
import type { Variables } from '../../processes/environment.ts'
import type { SandboxSpec } from '../backend.ts'
import { fixedPaths } from '../places.ts'
import { measuresFor } from '../protection.ts'
import type { Store } from '../stores.ts'
import { SURVEY_LIMITS } from '../survey.ts'
import { Surveys } from '../surveys.ts'
import { UserConfig } from '../user-config.ts'
import { findVisiblePaths, usableFolders } from '../visible-paths.ts'

/** Reads the folders as the app would, and writes nothing. */
export async function sandboxSpecFor(
  paths: Paths,
  allowlist: readonly Folder[],
  store: Store,
  env: Variables,
): Promise<SandboxSpec> {
  const fixed = fixedPaths(paths)
  const folders = usableFolders(allowlist, paths, fixed)
  const surveys = new Surveys({
    ...paths,
    health: { report: doNothing },
    watches: null,
    limits: SURVEY_LIMITS,
  })
  const held = folders.map((folder) => surveys.hold(folder, 'project', fixed))
  try {
    await Promise.all(held.map((survey) => survey.catchUp(survey.root)))
    const repositories = held.flatMap((survey) => survey.repositories)
    const visible = findVisiblePaths({ paths, fixed, folders, allowlist, repositories, env, needs: [] })
    held.push(...visible.gitFolders.map((folder) => surveys.hold(folder, 'git', fixed)))
    await Promise.all(held.map((survey) => survey.catchUp(survey.root)))
    const guards = held.flatMap((survey) => survey.guards)
    const settings = { spellings: [], mounts: [], network: 'open' as const, privateTmp: false }
    const config = new UserConfig(paths)
    return { ...settings, paths, fixed, visible, store, config, env, measures: measuresFor(guards) }
  } finally {
    for (const survey of held) surveys.release(survey)
  }
}
