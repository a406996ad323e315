// The two ways in: pairing with the code from the desk, and signing in again with the passkey.
import { startAuthentication, startRegistration } from '@simplewebauthn/browser'
import { type ReactNode, useState } from 'react'
import { Button } from '../components/button.tsx'
import { TextField } from '../components/fields.tsx'
import { Card } from '../components/layout.tsx'
import { useTask } from '../store/commands.ts'
import { call, setToken } from './api.ts'
import { Problem } from './problem.tsx'

export function Pair({ code, onPaired }: { code: string; onPaired(): void }): ReactNode {
  const [name, setName] = useState('My phone')
  const pairing = useTask()

  async function pair(): Promise<void> {
    const credential = await startRegistration({ optionsJSON: await call('pair/options', { code }) })
    setToken((await call<{ token: string }>('pair', { code, name, credential })).token)
    onPaired()
  }

  return (
    <Card padded>
      <p>Pairing saves a passkey on this phone. You can then see and answer your computer’s requests here.</p>
      <TextField label="Name of this phone" maxLength={60} value={name} onChange={setName} />
      <Button variant="primary" disabled={pairing.busy || !name.trim()} onClick={() => pairing.run(pair)}>
        Pair this phone
      </Button>
      <Problem text={pairing.error} />
    </Card>
  )
}

export function SignIn(): ReactNode {
  const signing = useTask()

  async function signIn(): Promise<void> {
    const credential = await startAuthentication({ optionsJSON: await call('sign-in/options') })
    setToken((await call<{ token: string }>('sign-in', { credential })).token)
  }

  return (
    <Card padded>
      <p>This phone is signed out. If it is not paired, add it at your desk, on the Clients page.</p>
      <Button variant="primary" disabled={signing.busy} onClick={() => signing.run(signIn)}>
        Sign in with the passkey
      </Button>
      <Problem text={signing.error} />
    </Card>
  )
}
