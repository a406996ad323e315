// Makes the port, the tunnel and the public address follow the settings and the kill switch.

import type { Needs } from '../../core/needs.ts'
import type { PublicSite } from '../../model/bridge.ts'
import type { Check } from '../../model/health.ts'
import type { Listener } from './listener.ts'
import type { SignIns } from './sign-ins.ts'
import { Tunnel, type WantedTunnel } from './tunnel/tunnel.ts'
import { isQuickAddress } from './tunnel/tunnel-log.ts'
import { TunnelToken } from './tunnel/tunnel-token.ts'

type Parts = Needs<
  | 'host'
  | 'view'
  | 'health'
  | 'notices'
  | 'keychain'
  | 'audit'
  | 'settings'
  | 'killSwitch'
  | 'processes'
  | 'onQuit'
>

export async function keepReachable(
  core: Parts,
  listener: Listener,
  signIns: SignIns,
): Promise<Omit<PublicSite, 'serve'>> {
  const { settings, killSwitch, view, audit } = core
  const tunnel = new Tunnel(core.processes)
  const token = new TunnelToken(core)
  let isQuitting = false

  function publicUrl(): string | null {
    const { http } = settings.current
    return http.tunnel === 'quick' ? tunnel.quickUrl : http.publicUrl
  }

  function wantedTunnel(): WantedTunnel {
    const { http } = settings.current
    // While the port is not Drawbridge's, a tunnel would publish whichever program has it.
    const { port } = listener
    if (isQuitting || killSwitch.state || port === null || http.tunnel === 'off') return null
    if (http.tunnel === 'quick') return { port, token: null }
    if (token.value === undefined) return null
    if (token.value === null) return 'A named tunnel needs its token.'
    return http.publicUrl ? { port, token: token.value } : 'A named tunnel needs its public address.'
  }

  function followAddress(): void {
    const url = publicUrl()
    listener.setPublicAddress({ publicUrl: url, streaming: url === null || !isQuickAddress(url) })
    const names = signIns.endWhere(
      ({ resource }) => isQuickAddress(resource) && !(url && resource === mcpAt(url)),
      'the end of its quick tunnel',
    )
    if (names.length === 0 || isQuitting) return
    core.notices.show({
      tone: 'warning',
      title: 'The quick tunnel’s address is gone',
      lines: [
        `Signed out with it: ${names.join(', ')}.`,
        'To go on, give each client the new address from Remote access on the Clients page. A named tunnel keeps its address.',
      ],
    })
  }

  function followSettings(): Promise<void> {
    const { enabled, port, tunnel: kind } = settings.current.http
    if (kind === 'named' && token.value === undefined) void token.load()
    tunnel.want(wantedTunnel())
    followAddress()
    return listener.listenOn(enabled ? port : null)
  }

  let noted = 'off'
  function noteTunnel(): void {
    const { state } = tunnel
    if (state.kind === 'connecting' || state.kind === noted) return
    noted = state.kind
    const summary = {
      off: 'The tunnel closed',
      connected: `The tunnel opened at ${publicUrl()}`,
      failed: `The tunnel failed. ${'cause' in state ? state.cause : ''}`,
    }[state.kind]
    audit.note({ kind: 'system', summary })
  }

  function report(): void {
    // The banner stays through the retries, and does not blink with each.
    if (tunnel.state.kind !== 'connecting' || noted !== 'failed')
      core.health.report(checkOf(listener, tunnel))
  }

  settings.changed.on(followSettings)
  for (const signal of [killSwitch.changed, listener.changed, token.changed])
    signal.on(() => tunnel.want(wantedTunnel()))
  for (const hear of [followAddress, noteTunnel, report]) tunnel.changed.on(hear)
  listener.changed.on(report)
  core.host.resumed.on(() => tunnel.wake())
  core.onQuit(() => {
    isQuitting = true
    tunnel.want(null)
  })

  const mcpUrl = (): string | null => {
    const url = publicUrl()
    return url && listener.port !== null ? mcpAt(url) : null
  }
  view.slice('remoteListener', () => listener.state, [listener.changed])
  view.slice('remoteTunnel', () => ({ ...tunnel.state, hasToken: Boolean(token.value) }), [
    tunnel.changed,
    token.changed,
  ])
  view.slice('remotePublicUrl', mcpUrl, [tunnel.changed, listener.changed, settings.changed])
  view.plan('remote.setTunnelToken', (input) =>
    input.token === null ? token.planRemove() : token.planSet(input.token),
  )
  view.handle('remote.retry', () => {
    if (tunnel.state.kind === 'failed') tunnel.retry()
    return followSettings()
  })
  await followSettings()
  report()

  const origin = (): string | null => URL.parse(mcpUrl() ?? '')?.origin ?? null
  return {
    origin,
    isGoneForGood: (earlier) => isQuickAddress(earlier) && earlier !== URL.parse(publicUrl() ?? '')?.origin,
    onChange(hear) {
      // At Quit nobody would see what follows from it. The next start finds the address gone.
      for (const signal of [tunnel.changed, settings.changed]) signal.on(() => isQuitting || hear())
    },
  }
}

function mcpAt(publicUrl: string): string {
  return `${new URL(publicUrl).origin}/mcp`
}

function checkOf({ state: port }: Listener, { state: tunnel }: Tunnel): Check {
  const check = { id: 'remote', title: 'Remote access' }
  const mend = 'See Remote access on the Clients page.'
  if (port.kind === 'off') return { ...check, state: 'ok', detail: 'Off.' }
  if (port.kind === 'failed') return { ...check, state: 'failed', detail: port.cause, mend }
  if (tunnel.kind === 'failed') return { ...check, state: 'warning', detail: tunnel.cause, mend }
  return { ...check, state: 'ok', detail: `Listening at ${port.url}. The tunnel is ${tunnel.kind}.` }
}
