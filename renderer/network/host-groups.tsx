// Puts a whole group of hosts on the allowlist, or takes it off.
import type { ReactNode } from 'react'
import type { HostGroup } from '../../preload/contract/network.ts'
import { Inert } from '../components/inert.tsx'
import { Checkbox } from '../components/toggles.tsx'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

export function HostGroups(): ReactNode {
  const groups = useApp((state) => state.network.groups)
  const listed = useApp((state) => state.settings.allowlist.hosts)

  async function set({ hosts }: HostGroup, isOn: boolean): Promise<void> {
    const entries = hosts.map((value) => ({ list: 'hosts', value }) as const)
    if (isOn) await act('allowlist.add', { entries })
    else for (const entry of entries) if (!(await act('allowlist.remove', { entry }))) return
  }

  return groups.map((group) => (
    <div key={group.id}>
      <Checkbox
        label={group.label}
        checked={group.hosts.every((host) => listed.includes(host))}
        onChange={(isOn) => set(group, isOn)}
      />
      <p className="small muted">
        <Inert text={group.detail} limit={group.detail.length} />
      </p>
    </div>
  ))
}
