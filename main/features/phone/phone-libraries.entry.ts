// The libraries for passkeys and Web Push. They are a bundle of their own because V8 keeps all of main's
// source in memory, and they would add a third to it for users who pair no phone.
// biome-ignore lint/performance/noBarrelFile: these exports are all that the bundle is for.
export {
  generateAuthenticationOptions,
  generateRegistrationOptions,
  verifyAuthenticationResponse,
  verifyRegistrationResponse,
} from '@simplewebauthn/server'
export { decodeAttestationObject } from '@simplewebauthn/server/helpers'
export { generateRequestDetails } from 'web-push'
