// Adds to a sandbox what the user's tools need beyond its files: layers, certificate authorities and the proxy.
import type { Confinement } from '../../../model/confinement.ts'
import type { Health } from '../../health/health.ts'
import type { Paths } from '../../host/paths.ts'
import type { Variables } from '../../processes/environment.ts'
import type { Processes } from '../../processes/processes.ts'
import type { Sandbox } from '../../processes/sandbox.ts'
import type { PreparedSandbox, SandboxSpec } from '../backend.ts'
import type { Authorities } from '../company/authorities.ts'
import type { ProxyRelays } from '../company/proxy-relays.ts'
import { type Provisions, variablesOf } from '../provisions.ts'
import { AbsentPaths } from './absent-paths.ts'
import { Layers } from './layers.ts'

export interface EquipmentCore {
  paths: Paths
  health: Health
  authorities: Authorities
  proxyRelays: ProxyRelays
  provisions: Provisions
}

type Equip = (
  sandbox: Sandbox,
  built: { owner: string; confinement: Confinement; spec: SandboxSpec; prepared: PreparedSandbox },
) => Promise<Sandbox>

export function createEquipment(core: EquipmentCore, processes: Processes): Equip {
  const layers = new Layers(core, processes)
  return async (sandbox, { owner, confinement, spec, prepared }) => {
    const { config, store, visible } = spec
    const company = await processes.companyNetwork()
    let refresh: (() => Promise<void>) | undefined
    let isBusy = false
    const absentTools = new AbsentPaths(visible.absentTools)
    let trust: { added: string; variables: Promise<Variables> } | undefined
    return {
      ...sandbox,
      env: {
        ...(spec.network === 'open' && (await core.proxyRelays.variablesFor(company))),
        ...sandbox.env,
      },
      async envOfCommand() {
        // The first credential brings an authority, which a sandbox that is already running must trust too.
        const added = (await core.authorities.addedFor(owner, confinement)).join()
        if (trust?.added !== added)
          trust = { added, variables: core.authorities.variablesFor({ owner, confinement }, company, config) }
        const provisions = core.provisions.for(owner, confinement)
        return { ...(await trust.variables), ...variablesOf(provisions, sandbox.env, config) }
      },
      async attach(running) {
        // The layers go first, so that whatever is hidden or protected is mounted over them.
        refresh = await layers.attach(prepared.layers ?? [], store, running)
        await sandbox.attach(running)
      },
      async prepare(cwd) {
        await Promise.all([refresh?.(), sandbox.prepare(cwd)])
      },
      // The user has run a tool for the first time. That is worth a new sandbox, but not the end of a job.
      isOutdated: () => sandbox.isOutdated() || (!isBusy && absentTools.hasOneAppeared()),
      setBusy(isNowBusy) {
        isBusy = isNowBusy
        sandbox.setBusy(isNowBusy)
      },
    }
  }
}
