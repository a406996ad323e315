// Hands out surveys, one for each folder and purpose, for as long as a sandbox holds them.

import type { Folder } from '../../model/confinement.ts'
import type { Failure } from '../../model/failure.ts'
import type { Health } from '../health/health.ts'
import { isInside } from '../host/paths.ts'
import { HooksPaths } from './git-layout.ts'
import type { WantedGuard } from './guards.ts'
import type { FixedPaths } from './places.ts'
import { Survey, type SurveyOptions, type WatchGap } from './survey.ts'
import { checkSurveys } from './survey-health.ts'

export interface SurveysOptions extends Pick<SurveyOptions, 'platform' | 'watches' | 'limits'> {
  home: string
  health: Pick<Health, 'report'>
}

export class Surveys {
  readonly #options: SurveysOptions
  readonly #hooksPaths: HooksPaths
  readonly #held = new Map<Survey, { key: string; holders: number }>()
  /** A failure outlasts its survey, which no sandbox goes on holding. */
  readonly #failures = new Map<string, { root: string; failure: Failure }>()

  constructor(options: SurveysOptions) {
    this.#options = options
    this.#hooksPaths = new HooksPaths(options.home)
  }

  hold({ path: root, access, hide }: Folder, kind: 'project' | 'git', paths: FixedPaths): Survey {
    const code: SurveyOptions['code'] = access === 'write' ? kind : 'none'
    const below = (guardKind: WantedGuard['kind'], all: readonly string[]): WantedGuard[] =>
      all
        .filter((path) => path !== root && isInside(path, root))
        .map((path) => ({ kind: guardKind, path, within: root }))
    const fixed = [
      ...below('hidden', [...paths.own, ...paths.credentials]),
      ...below('read-only', code === 'none' ? [] : paths.executesLater),
    ]
    const key = JSON.stringify([root, hide, code, fixed])
    // One that follows no changes would be out of date for a later sandbox.
    const shared = this.#options.watches ? [...this.#held] : []
    const [survey, held] = shared.find(([each, held]) => held.key === key && !each.failure) ?? [
      this.#create(key, { root, hide, code, fixed }),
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
    this.#report()
  }

  /** For when the allowlist has changed. The next command finds out again what still fails. */
  forgetFailures(): void {
    this.#failures.clear()
    this.#report()
  }

  #create(key: string, scope: Pick<SurveyOptions, 'root' | 'hide' | 'code' | 'fixed'>): Survey {
    const { platform, watches, limits } = this.#options
    const survey = new Survey({ ...scope, platform, hooksPaths: this.#hooksPaths, watches, limits })
    survey.walked.on(() => {
      if (survey.failure) this.#failures.set(key, { root: survey.root, failure: survey.failure })
      else this.#failures.delete(key)
      this.#report()
    })
    return survey
  }

  #report(): void {
    const failures = new Map(this.#failures.values().map(({ root, failure }) => [root, failure]))
    const shortfalls = new Map<string, WatchGap>()
    for (const { root, shortfall, failure } of this.#held.keys())
      if (shortfall && !failure) shortfalls.set(root, shortfall)
    this.#options.health.report(checkSurveys(failures, shortfalls, this.#options.home))
  }
}
