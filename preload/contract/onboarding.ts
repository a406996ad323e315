// The first-run guide, and the setting up of clients on this computer.
import { z } from 'zod'
import { command, query } from './command.ts'

const appId = z.enum(['claude-desktop', 'claude-code', 'cursor', 'vscode', 'codex', 'opencode'])
/** A client program whose config Drawbridge can write. */
export type AppId = z.infer<typeof appId>

export interface AppView {
  id: AppId
  name: string
  path: string
  /** `outdated`: it has a `drawbridge` entry that launches something else, or is switched off. */
  state: 'absent' | 'found' | 'outdated' | 'configured' | 'broken'
  /** Why it is `broken`. */
  problem: string | null
  /** Whether Drawbridge made a change that it can take back. */
  canUndo: boolean
  /** What to know before its config is changed. */
  cautions: readonly string[]
}

export interface Preview {
  path: string
  /** Where `path` leads, if it is a link or lies behind one. */
  target: string | null
  isNew: boolean
  diff: string
  /** Of what was shown. The change is made only if it still holds. */
  hash: string
}

export type TestRequest =
  | { stage: 'idle' | 'connecting' | 'pairing' | 'asking' | 'running' | 'denied' }
  | { stage: 'done'; output: string; wasAsked: boolean }
  | { stage: 'failed'; message: string }

export interface OnboardingState {
  guide: { isOpen: boolean; hasTested: boolean }
  testRequest: TestRequest
}

const change = z.strictObject({ id: appId, action: z.enum(['connect', 'undo']) })
export type Change = z.infer<typeof change>

export const onboardingCommands = {
  'guide.show': command('reads', z.strictObject({ on: z.boolean() })),
  'apps.find': query<AppView[]>()('reads', z.undefined()),
  'apps.preview': query<Preview>()('reads', change),
  /** Gives the backup's path, or null if there was no file. */
  'apps.change': query<string | null>()('loosens', change.extend({ hash: z.string() }), {
    whileDisabled: true,
    recordedElsewhere: true,
    actsOnce: true,
  }),
  /** Returns at once; `testRequest` tells how it goes. */
  'testRequest.send': command('loosens', z.undefined(), { recordedElsewhere: true }),
  'testRequest.cancel': command('tightens', z.undefined(), { recordedElsewhere: true }),
}
