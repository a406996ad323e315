// The authority that only sandboxes trust, and the certificates that it signs. Import reflect-metadata first.
import { createPrivateKey, KeyObject, randomBytes } from 'node:crypto'
import { isIP } from 'node:net'
import * as x509 from '@peculiar/x509'
import type { KeyAndCertificate } from '../../core/network/interception.ts'

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }
const DAY_MS = 24 * 3_600_000
const { digitalSignature, keyCertSign, cRLSign } = x509.KeyUsageFlags

export async function makeAuthority(): Promise<KeyAndCertificate> {
  const keys = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify'])
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    ...termsFor(3650),
    name: 'CN=Drawbridge sandbox authority',
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(keyCertSign | cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  })
  return asPem(keys, certificate)
}

/** It has every extension that Python's strict checks and macOS ask for. */
export async function issue(authority: KeyAndCertificate, host: string): Promise<KeyAndCertificate> {
  const issuer = new x509.X509Certificate(authority.cert)
  const pkcs8 = createPrivateKey(authority.key).export({ type: 'pkcs8', format: 'der' })
  const keys = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify'])
  // Connections to the loopback's addresses are all listed as ones to localhost.
  const names = host === 'localhost' ? [host, '127.0.0.1', '::1'] : [host]
  const certificate = await x509.X509CertificateGenerator.create({
    ...termsFor(30),
    subject: 'CN=Drawbridge proxy',
    issuer: issuer.subjectName,
    publicKey: keys.publicKey,
    signingKey: await crypto.subtle.importKey('pkcs8', pkcs8, ALGORITHM, false, ['sign']),
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(
        names.map((value): x509.JsonGeneralName => ({ type: isIP(value) ? x509.IP : x509.DNS, value })),
      ),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
    ],
  })
  return asPem(keys, certificate)
}

function termsFor(days: number): x509.X509CertificateCreateParamsBase {
  return {
    // The first byte keeps the number positive and its encoding minimal.
    serialNumber: `01${randomBytes(15).toString('hex')}`,
    notBefore: new Date(Date.now() - 2 * DAY_MS),
    notAfter: new Date(Date.now() + days * DAY_MS),
    signingAlgorithm: ALGORITHM,
  }
}

function asPem({ privateKey }: CryptoKeyPair, certificate: x509.X509Certificate): KeyAndCertificate {
  const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString()
  return { key, cert: certificate.toString('pem') }
}
