// The parts of a server's form that follow from its other fields: its secrets, and what it may reach.
import type { ReactNode } from 'react'
import type { SecretView, ServerForm } from '../../preload/contract/servers.ts'
import { TextArea, TextField } from '../components/fields.tsx'
import { Callout } from '../components/states.tsx'
import { Checkbox, Segmented } from '../components/toggles.tsx'

const PLACEHOLDER = /\$\{(secret|secretFile|secretArgument|input):(\w[\w.-]*)\}/g
const NETWORKS = [
  { value: 'open', label: 'Any host' },
  { value: 'hosts', label: 'Only these hosts' },
  { value: 'off', label: 'No network' },
] as const

interface Props {
  form: ServerForm
  onChange(fields: Partial<ServerForm>): void
}

export function SecretFields({
  form,
  stored,
  onChange,
}: Props & { stored: readonly SecretView[] }): ReactNode {
  const found = [...`${form.target}\n${form.variables}`.matchAll(PLACEHOLDER)]
  const isProgram = form.transport === 'stdio'
  const isPlain = (name: string): boolean => isProgram && form.target.includes(`\${input:${name}}`)
  const isExposed = isProgram && found.some(([, kind, name = '']) => kind !== 'secretFile' && !isPlain(name))
  return (
    <>
      {[...new Set(found.map(([, , name = '']) => name))].map((name) => (
        <TextField
          key={name}
          label={name}
          type={isPlain(name) ? 'text' : 'password'}
          autoComplete="off"
          mono
          placeholder={
            stored.some((each) => each.name === name && each.isSet)
              ? 'Leave empty to use the stored value'
              : ''
          }
          hint={isPlain(name) ? 'This shows in the process list.' : 'Kept in the keychain.'}
          value={Object.hasOwn(form.secrets, name) ? String(form.secrets[name]) : ''}
          onChange={(value) => onChange({ secrets: { ...form.secrets, [name]: value } })}
        />
      ))}
      {isExposed && (
        <Checkbox
          label="Pass secrets in its environment or arguments, where other programs can read them"
          checked={form.mayExposeSecrets}
          onChange={(mayExposeSecrets) => onChange({ mayExposeSecrets })}
        />
      )}
    </>
  )
}

export function ReachFields({ form: { confined, network, hosts }, onChange }: Props): ReactNode {
  return (
    <>
      <Checkbox
        label="Confine it to the allowed folders"
        checked={confined}
        onChange={(on) => onChange({ confined: on })}
      />
      {confined ? (
        <div>
          <Segmented
            label="Network"
            value={network}
            options={NETWORKS}
            onChange={(value) => onChange({ network: value })}
          />
        </div>
      ) : (
        <Callout tone="warning">
          It can do whatever you can, and so can any client that may call its tools.
        </Callout>
      )}
      {confined && network === 'hosts' && (
        <TextArea
          label="Hosts"
          mono
          rows={2}
          placeholder="api.example.com"
          hint="One on each line, as name, *.name or name:port. A server that npx or uvx downloads needs its registry too."
          value={hosts}
          onChange={(text) => onChange({ hosts: text })}
        />
      )}
    </>
  )
}
