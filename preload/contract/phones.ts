// Paired phones, as the window shows them, and what the phone's own page is sent.
import { z } from 'zod'
import type { Block, Choice } from '../../main/model/request.ts'
import { command, query } from './command.ts'

export interface PhoneView {
  id: string
  name: string
  /** The public address at which it was paired. Its passkey works at no other. */
  origin: string
  pairedAt: number
  mayAllow: boolean
  hasPush: boolean
  /** Why its last push message was not sent. */
  pushProblem: string | null
}

export interface PhonesState {
  phones: readonly PhoneView[]
}

const byId = z.strictObject({ id: z.string() })

export const phonesCommands = {
  /** Gives the address for the QR code. It pairs one phone, and replaces any earlier one. */
  'phone.beginPairing': query<{ url: string; expiresAt: number }>()('loosens', z.undefined(), {
    actsOnce: true,
  }),
  'phone.cancelPairing': command('tightens', z.undefined()),
  'phone.setMayAllow': command('loosens', byId.extend({ on: z.boolean() }), { whileDisabled: true }),
  'phone.revoke': command('tightens', byId),
}

export interface RequestOnPhone {
  id: string
  hash: string
  sentence: string
  reason: string
  lapsesAt: number | null
  /** Changes when the body does, as when its call stops waiting. The page fetches the body apart. */
  bodyDigest: string
  /** The answers beside Deny that a phone can give. Empty if only the desk can allow this request. */
  choices: readonly Omit<Choice, 'extras'>[]
}

export interface PhonePageState {
  /** Send it back to wait for the next change. */
  revision: string
  name: string
  mayAllow: boolean
  /** The endpoint to which push messages go. */
  pushEndpoint: string | null
  pushProblem: string | null
  /** The public key under which the browser subscribes to push messages. */
  pushKey: string
  isDisabled: boolean
  requests: readonly RequestOnPhone[]
}

export type RequestBody = readonly Block[]
