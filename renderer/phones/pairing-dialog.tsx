import { type ReactNode, useEffect, useState } from 'react'
import { encode } from 'uqr'
import { Button } from '../components/button.tsx'
import { Dialog } from '../components/dialog.tsx'
import { Inert } from '../components/inert.tsx'
import { Callout } from '../components/states.tsx'
import { Countdown, useNow } from '../components/time.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import styles from './phones.module.css'

export interface Pairing {
  url: string
  expiresAt: number
}

function QrCode({ text }: { text: string }): ReactNode {
  const { data, size } = encode(text, { ecc: 'M', border: 4 })
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')))
  return (
    <svg className={styles.code} viewBox={`0 0 ${size} ${size}`} role="img" aria-label="QR code">
      <path d={squares.join('')} />
    </svg>
  )
}

export default function PairingDialog({ url, expiresAt, onClose }: Pairing & { onClose(): void }): ReactNode {
  const phones = useApp((state) => state.phones)
  const isQuick = useApp((state) => state.settings.http.tunnel === 'quick')
  const [earlierIds] = useState(() => phones.map(({ id }) => id))
  const paired = phones.find(({ id }) => !earlierIds.includes(id))
  const hasExpired = useNow(1000) >= expiresAt
  useEffect(() => () => void act('phone.cancelPairing'), [])

  return (
    <Dialog
      title="Add a phone"
      onClose={onClose}
      actions={<Button onClick={onClose}>{paired ? 'Done' : 'Cancel'}</Button>}
    >
      {paired ? (
        <Callout tone="success">
          <Inert text={paired.name} limit={80} /> is paired. It cannot allow requests until you turn that on.
          If this is not your phone, revoke it.
        </Callout>
      ) : hasExpired ? (
        <Callout>This code has expired. Close this, and add the phone again.</Callout>
      ) : (
        <>
          <QrCode text={url} />
          <p>
            Scan this with the phone’s camera. Whoever scans it first can see your requests, so show it to
            nobody else. It expires in <Countdown until={expiresAt} />.
          </p>
        </>
      )}
      {isQuick && (
        <Callout tone="warning">
          A quick tunnel’s address changes at every start and after the kill switch, which ends the pairing. A
          named tunnel keeps its address.
        </Callout>
      )}
    </Dialog>
  )
}
