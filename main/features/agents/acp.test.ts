import { PassThrough, Readable, Writable } from 'node:stream'
import { agent, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk'
import { expect, onTestFinished, test } from 'vitest'
import { AcpDriver } from './acp.ts'
import { makeRun } from './run.fixture.ts'

test("an agent's error is told with its cause, which the library sends beside the message", async () => {
  const [input, output] = [new PassThrough(), new PassThrough()]
  onTestFinished(() => void output.end())
  const fail = (cause) => () => Promise.reject(new Error(cause))
  agent({ name: 'failing' })
    .onRequest('initialize', () => ({ protocolVersion: PROTOCOL_VERSION }))
    .onRequest('session/new', fail('No such model'))
    .onRequest('session/prompt', fail('Out of credit'))
    .connect(ndJsonStream(Writable.toWeb(output), Readable.toWeb(input)))
  const { execution, texts } = makeRun()
  const driver = await AcpDriver.connect(input, output, execution)

  await expect(driver.open('/shop', [], null)).rejects.toThrow('Internal error: No such model')
  await driver.deliver('Hello', 'turn')
  await expect.poll(texts).toEqual(['The agent reported an error: Internal error: Out of credit'])
})
