// Hands out surveys, one for each folder and purpose, for as long as a sandbox holds them.

import { isInside, type Paths } from '../paths.ts'
import type { Platform } from '../platform.ts'
import type { Folder } from './confinement.ts'
import { HooksPaths } from './git-layout.ts'
import type { Wanted } from './guards.ts'
import type { FixedPaths } from './places.ts'
import { Survey, type SurveyOptions } from './survey.ts'

export class Surveys {
  readonly #platform: Platform
  readonly #hooksPaths: HooksPaths
  readonly #held = new Map<Survey, { key: string; holders: number }>()

  constructor({ home, platform }: Paths) {
    this.#platform = platform
    this.#hooksPaths = new HooksPaths(home)
  }

  hold({ path: root, access, hide }: Folder, kind: 'project' | 'git', paths: FixedPaths): Survey {
    const code: SurveyOptions['code'] = access === 'write' ? kind : 'none'
    const below = (guardKind: Wanted['kind'], all: readonly string[]): Wanted[] =>
      all
        .filter((path) => path !== root && isInside(path, root))
        .map((path) => ({ kind: guardKind, path, within: root }))
    const fixed = [
      ...below('hidden', [...paths.own, ...paths.credentials]),
      ...below('read-only', code === 'none' ? [] : paths.executesLater),
    ]
    const key = JSON.stringify([root, hide, code, fixed])
    const [survey, held] = [...this.#held].find(([, each]) => each.key === key) ?? [
      new Survey({ root, hide, code, fixed, hooksPaths: this.#hooksPaths, platform: this.#platform }),
      { key, holders: 0 },
    ]
    held.holders++
    this.#held.set(survey, held)
    return survey
  }

  release(survey: Survey): void {
    const held = this.#held.get(survey)
    if (!held || --held.holders > 0) return
    this.#held.delete(survey)
    survey.close()
  }
}
