// Subscribes this browser to Drawbridge's push messages.
import { base64URLStringToBuffer } from '@simplewebauthn/browser'
import { type ReactNode, useEffect, useState } from 'react'
import type { PhonePageState } from '../../preload/contract/phones.ts'
import { Button } from '../components/button.tsx'
import { useTask } from '../store/commands.ts'
import { call } from './api.ts'
import { Problem } from './problem.tsx'

const HAS_PUSH = 'serviceWorker' in navigator && 'PushManager' in window

async function currentSubscription(): Promise<PushSubscription | null> {
  const registration = HAS_PUSH ? await navigator.serviceWorker.getRegistration() : undefined
  return (await registration?.pushManager.getSubscription()) ?? null
}

export function Notifications({
  pushKey,
  pushEndpoint,
}: Pick<PhonePageState, 'pushKey' | 'pushEndpoint'>): ReactNode {
  const [endpoint, setEndpoint] = useState<string>()
  const subscribing = useTask()
  useEffect(() => void currentSubscription().then((current) => setEndpoint(current?.endpoint)), [])

  async function subscribe(): Promise<void> {
    if ((await Notification.requestPermission()) !== 'granted')
      throw new Error('The browser blocks notifications from this page. Allow them in its settings.')
    await navigator.serviceWorker.register('worker.js')
    const { pushManager } = await navigator.serviceWorker.ready
    // The browser refuses a second subscription under another key.
    await (await currentSubscription())?.unsubscribe()
    const applicationServerKey = base64URLStringToBuffer(pushKey)
    const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey })
    await call('subscribe', subscription.toJSON())
    setEndpoint(subscription.endpoint)
  }

  if (!HAS_PUSH)
    return (
      <p className="small muted">
        This browser has no push notifications. On an iPhone, add this page to the Home Screen and open it
        there.
      </p>
    )
  if (endpoint === pushEndpoint) return <p className="small muted">Notifications are on.</p>
  return (
    <>
      <Button disabled={subscribing.busy} onClick={() => subscribing.run(subscribe)}>
        Turn on notifications
      </Button>
      <Problem text={subscribing.error} />
    </>
  )
}
