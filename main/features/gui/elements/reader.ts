// Reads windows for the tools, and tells the user when accessibility is off or an app exposes nothing.
import { basename } from 'node:path'
import type { Needs } from '../../../core/needs.ts'
import { Failure } from '../../../model/failure.ts'
import type { Check } from '../../../model/health.ts'
import { type AppWindow, type Backend, REFUSALS, type Refusal, type Target } from '../backend.ts'
import { ACCESSIBILITY_OFF, TURN_ON_FOR_APPS } from '../check.ts'
import { mayHoldSecret, type Tree } from './element.ts'
import { outline } from './outline.ts'

export class WindowReader {
  readonly #parts: Needs<'health' | 'notices' | 'paths'>
  readonly #backend: Backend
  readonly #check: Check
  /** The titles of the notices that have been shown. A client that tries again must not repeat them. */
  readonly #told = new Set<string>()

  /** @param check What the health check says while accessibility works. */
  constructor(parts: Needs<'health' | 'notices' | 'paths'>, backend: Backend, check: Check) {
    this.#parts = parts
    this.#backend = backend
    this.#check = check
  }

  async windows(): Promise<AppWindow[]> {
    return this.#backend.windows().catch((error: unknown) => {
      if (error instanceof Failure && error.message === REFUSALS.noAccessibility) this.#tellServiceIsOff()
      throw error
    })
  }

  async read(target: Target): Promise<Tree> {
    const tree = await this.#backend.read(target)
    if ('refused' in tree) throw this.#failure(target, tree)
    this.#parts.health.report(this.#check)
    if (outline(tree.elements).length > 1) return tree
    throw this.#failure(target, { refused: REFUSALS.exposesNothing, lacks: 'elements' })
  }

  /**
   * An app that exposes nothing has no field that is known to be secret. One that does not answer may have.
   * @param handle The one element to look at. Without it, any counts.
   */
  async mayHavePasswordField(target: Target, handle?: string): Promise<boolean> {
    const tree = await this.#backend.read(target)
    if ('refused' in tree) return handle !== undefined || !tree.lacks
    if (handle === undefined) return tree.isCut || tree.elements.some(mayHoldSecret)
    const field = tree.elements.find((element) => element.handle === handle)
    return !field || mayHoldSecret(field)
  }

  #failure({ executable }: Target, { refused, lacks }: Refusal): Failure {
    if (lacks === 'service') this.#tellServiceIsOff()
    if (lacks === 'elements') {
      const mend = this.#parts.paths.platform === 'linux' ? [TURN_ON_FOR_APPS] : []
      const cause = 'The app exposes nothing to accessibility tools.'
      this.#tell(`A client could not read ${basename(executable)}`, [cause, ...mend])
    }
    return new Failure(refused === REFUSALS.gone ? 'not_found' : 'unavailable', refused)
  }

  #tellServiceIsOff(): void {
    this.#parts.health.report({ ...this.#check, ...ACCESSIBILITY_OFF })
    this.#tell("A client could not read an app's window", [ACCESSIBILITY_OFF.detail, ACCESSIBILITY_OFF.mend])
  }

  #tell(title: string, lines: string[]): void {
    if (!this.#told.has(title)) this.#parts.notices.show({ tone: 'info', title, lines })
    this.#told.add(title)
  }
}
