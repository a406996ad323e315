import { type ReactNode, useState } from 'react'
import { useSession } from './api.ts'
import { Pair, SignIn } from './entrance.tsx'
import { Home } from './home.tsx'

export function PhoneApp({ pairingCode }: { pairingCode: string }): ReactNode {
  const token = useSession((session) => session.token)
  const [code, setCode] = useState(pairingCode)
  return (
    <>
      <h1>Drawbridge</h1>
      {code ? <Pair code={code} onPaired={() => setCode('')} /> : token ? <Home key={token} /> : <SignIn />}
    </>
  )
}
