// The form of a child server's question. Main checks the answer.
import { type ReactNode, useEffect, useState } from 'react'
import type { ElicitationForm as Form, FormField, FormValue } from '../../preload/contract/elicitation.ts'
import { plainText } from '../../preload/visible-text.ts'
import { Blocks } from '../components/blocks.tsx'
import { Select, TextField } from '../components/fields.tsx'
import { Inert } from '../components/inert.tsx'
import { Checkbox } from '../components/toggles.tsx'
import type { RequestFormProps } from '../shell/page.ts'

export function ElicitationForm({ request, onChange }: RequestFormProps): ReactNode {
  const { fields } = request.form as Form
  const [values, setValues] = useState<Record<string, FormValue>>(() =>
    Object.fromEntries(fields.map((field) => [field.name, field.initial ?? emptyOf(field)])),
  )
  const isReady = fields.every(({ name, isRequired }) => !isRequired || String(values[name]) !== '')
  useEffect(() => onChange(values, isReady), [onChange, values, isReady])

  return (
    <>
      <Blocks blocks={request.blocks} />
      {fields.map((field) => (
        <Answer
          key={field.name}
          field={field}
          value={values[field.name] ?? ''}
          onChange={(value) => setValues({ ...values, [field.name]: value })}
        />
      ))}
    </>
  )
}

/** An optional box that the user leaves alone is not sent as a No. */
function emptyOf({ type, isRequired }: FormField): FormValue {
  return type === 'boolean' && isRequired ? false : ''
}

function Answer({
  field,
  value,
  onChange,
}: {
  field: FormField
  value: FormValue
  onChange(value: FormValue): void
}): ReactNode {
  const { type, options, description, isRequired } = field
  const label = `${plainText(field.label, 100)}${isRequired ? '' : ' (optional)'}`
  const hint = description && <Inert text={description} limit={500} />
  const note = hint && <p className="small muted">{hint}</p>
  if (type === 'boolean')
    return (
      <div>
        <Checkbox label={label} checked={value === true} onChange={onChange} />
        {note}
      </div>
    )
  if (type === 'array') {
    const chosen = Array.isArray(value) ? value : []
    return (
      <fieldset className="request-extras">
        <legend>{label}</legend>
        {options?.map((option) => (
          <Checkbox
            key={option.value}
            label={plainText(option.label, 100)}
            checked={chosen.includes(option.value)}
            onChange={(isOn) =>
              onChange(isOn ? [...chosen, option.value] : chosen.filter((each) => each !== option.value))
            }
          />
        ))}
        {note}
      </fieldset>
    )
  }
  const shared = { label, hint, value: String(value), onChange }
  if (options) return <Select {...shared} options={[{ value: '', label: 'No answer' }, ...options]} />
  return <TextField {...shared} inputMode={type === 'string' ? 'text' : 'decimal'} autoComplete="off" />
}
