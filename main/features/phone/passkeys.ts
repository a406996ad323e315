// Makes and checks passkeys. Each use needs the phone's own unlocking, by face, finger or PIN.
import type {
  AuthenticationResponseJSON,
  PublicKeyCredentialCreationOptionsJSON,
  PublicKeyCredentialRequestOptionsJSON,
  RegistrationResponseJSON,
} from '@simplewebauthn/server'
import { z } from 'zod'
import { Failure, messageOf } from '../../model/failure.ts'
import { CHALLENGE_MS, Challenges, type Subject } from './challenges.ts'
import type * as Libraries from './phone-libraries.entry.ts'
import type { Phone } from './phones.ts'

/** The library checks the rest. */
export const credentialSchema = z.looseObject({
  id: z.string(),
  response: z.looseObject({ clientDataJSON: z.string(), attestationObject: z.string().optional() }),
})
export type Credential = z.infer<typeof credentialSchema>

/** EdDSA, ES256 and RS256. */
const ALGORITHMS = [-8, -7, -257]

export class Passkeys {
  readonly #challenges = new Challenges()
  readonly #library: typeof Libraries

  constructor(library: typeof Libraries) {
    this.#library = library
  }

  optionsToCreate(origin: string, subject: Subject): Promise<PublicKeyCredentialCreationOptionsJSON> {
    return this.#library.generateRegistrationOptions({
      rpName: 'Drawbridge',
      rpID: new URL(origin).hostname,
      userName: `Drawbridge, paired ${new Date().toISOString().slice(0, 10)}`,
      challenge: this.#challenges.issue(subject),
      timeout: CHALLENGE_MS,
      attestationType: 'none',
      supportedAlgorithmIDs: ALGORITHMS,
      authenticatorSelection: { residentKey: 'required', userVerification: 'required' },
    })
  }

  checkCreated(origin: string, subject: Subject, created: Credential): Promise<Phone['passkey']> {
    return this.#check(created, subject, async (expectedChallenge) => {
      // To check a certificate, the library would fetch revocation lists from addresses that the sender chose.
      const attestation = this.#library.decodeAttestationObject(
        bytesOf(created.response.attestationObject ?? ''),
      )
      if (!['none', 'packed'].includes(attestation.get('fmt')) || attestation.get('attStmt').get('x5c'))
        throw new Error('it comes with a certificate, which was not asked for')
      const { registrationInfo } = await this.#library.verifyRegistrationResponse({
        response: created as unknown as RegistrationResponseJSON,
        supportedAlgorithmIDs: ALGORITHMS,
        expectedChallenge,
        ...expectationsAt(origin),
      })
      if (!registrationInfo) throw new Error('its signature is wrong')
      const { id, publicKey, counter } = registrationInfo.credential
      return { id, publicKey: Buffer.from(publicKey).toString('base64url'), counter }
    })
  }

  /** Without a phone, the browser offers every passkey that it has for this address. */
  optionsToSign(
    origin: string,
    subject: Subject,
    phone?: Phone,
  ): Promise<PublicKeyCredentialRequestOptionsJSON> {
    return this.#library.generateAuthenticationOptions({
      rpID: new URL(origin).hostname,
      challenge: this.#challenges.issue(subject),
      timeout: CHALLENGE_MS,
      userVerification: 'required',
      allowCredentials: phone && [{ id: phone.passkey.id }],
    })
  }

  /** Gives the passkey with its new counter. */
  checkSigned({ origin, passkey }: Phone, subject: Subject, signed: Credential): Promise<Phone['passkey']> {
    return this.#check(signed, subject, async (expectedChallenge) => {
      const { verified, authenticationInfo } = await this.#library.verifyAuthenticationResponse({
        response: signed as unknown as AuthenticationResponseJSON,
        credential: { ...passkey, publicKey: bytesOf(passkey.publicKey) },
        expectedChallenge,
        ...expectationsAt(origin),
      })
      if (!verified) throw new Error('its signature is wrong')
      return { ...passkey, counter: authenticationInfo.newCounter }
    })
  }

  /** The challenge is taken after the signature has verified, so that only a passkey's holder can use one up. */
  async #check<T>(
    given: Credential,
    subject: Subject,
    verify: (challenge: string) => Promise<T>,
  ): Promise<T> {
    try {
      const { challenge } = JSON.parse(Buffer.from(given.response.clientDataJSON, 'base64url').toString())
      const result = await verify(challenge)
      if (this.#challenges.take(Buffer.from(challenge, 'base64url').toString(), subject)) return result
      throw new Error('it has expired, was used before, or was given for something else')
    } catch (error) {
      throw new Failure('denied', `The passkey’s answer was refused: ${messageOf(error)}.`)
    }
  }
}

function expectationsAt(origin: string): {
  expectedOrigin: string
  expectedRPID: string
  requireUserVerification: true
} {
  return { expectedOrigin: origin, expectedRPID: new URL(origin).hostname, requireUserVerification: true }
}

function bytesOf(base64url: string): Uint8Array<ArrayBuffer> {
  return new Uint8Array(Buffer.from(base64url, 'base64url'))
}
