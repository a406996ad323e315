import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Failure } from '../../../model/failure.ts'
import { parseSignable } from './signable.ts'
import { parseSshArguments } from './ssh-request.ts'

const ID = 'a'.repeat(40)
const WHO = 'Test User <user@example.com> 1700000000 +0100'
const COMMIT = `tree ${ID}\nparent ${ID}\nauthor ${WHO}\ncommitter ${WHO}\n\nFix\n`
const TAG = `object ${ID}\ntype commit\ntag v1\ntagger ${WHO}\n\nFirst\n`
const FETCH = "git-upload-pack 'acme/shop.git'"
const before = (header) => COMMIT.replace('\n\n', `\n${header}\n\n`)

test.each([
  COMMIT,
  TAG,
  COMMIT.replaceAll(ID, 'b'.repeat(64)),
  before('encoding ISO-8859-1'),
  before(`mergetag ${TAG.trim().replaceAll('\n', '\n ')}`),
])('%j can be signed', (text) => {
  expect(parseSignable(Buffer.from(text)).signer).toBe('Test User <user@example.com>')
})

test.each([
  '',
  `Dear bank,\n${COMMIT}`,
  `${COMMIT}\0`,
  before('committer Boss <boss@example.com> 1 +0000'),
  before('gpgsig x'),
  COMMIT.replace(/author.*\n/, ''),
  TAG.replace(/tagger.*\n/, ''),
  `certificate version 0.1\npusher ${WHO}\n\n`,
])('%j is neither a commit nor a tag', (text) => {
  expect(() => parseSignable(Buffer.from(text))).toThrow('only well-formed commits and tags')
})

test("git's own arguments are read", () => {
  expect(
    parseSshArguments(['-o', 'SendEnv=GIT_PROTOCOL', '-4', '-p', '2222', 'git@2001:db8::1', FETCH]),
  ).toEqual({
    service: 'git-upload-pack',
    target: { user: 'git', host: '2001:db8::1', port: 2222, path: 'acme/shop.git' },
  })
})

test.each([
  [['-o', 'ProxyCommand=id', 'forge', FETCH]],
  [['-F', 'config', 'forge', FETCH]],
  [['-p', '70000', 'forge', FETCH]],
  [['-oProxyCommand=id', FETCH]],
  [['$(id)@forge', FETCH]],
  [['forge', `${FETCH}; id`]],
  [['forge', "git-upload-pack '--help'"]],
  [['forge', "git-upload-pack 'acme/shop/../../other'"]],
  [['forge', "git-upload-pack 'a$(id)'"]],
  [['forge', "git-lfs-authenticate 'acme/shop.git' upload"]],
  [[]],
])('the arguments %j are refused', (words) => {
  expect(() => parseSshArguments(words)).toThrow(Failure)
})

test("damaged input is refused or read, and nothing of a shell's syntax gets through", () => {
  const damaged = (text) =>
    fc
      .tuple(fc.nat(text.length), fc.nat(3), fc.string({ unit: 'binary-ascii', maxLength: 3 }))
      .map(([at, length, other]) => text.slice(0, at) + other + text.slice(at + length))
  const unlessRefused = (parse) => {
    try {
      return parse()
    } catch (error) {
      expect(error).toBeInstanceOf(Failure)
    }
  }
  const property = fc.property(
    damaged('git@forge'),
    damaged(FETCH),
    damaged(COMMIT),
    (host, command, commit) => {
      const request = unlessRefused(() => parseSshArguments([host, command]))
      for (const part of Object.values(request?.target ?? {}))
        expect(String(part)).not.toMatch(/^-|['"`$;&|<>\\\n%]/)
      const signable = unlessRefused(() => parseSignable(Buffer.from(commit)))
      if (signable) expect(commit).toContain(`\ncommitter ${signable.signer} `)
    },
  )
  fc.assert(property, { seed: 1, numRuns: 2000 })
})
