import './fields.css'
import { type ComponentProps, type ReactNode, useId } from 'react'
import { plainText } from '../../preload/visible-text.ts'
import { Inert } from './inert.tsx'

interface Labelled {
  label: string
  /** Keeps the label for screen readers only. */
  hideLabel?: boolean
  hint?: ReactNode
  error?: string | null
}

interface Wiring {
  id: string
  'aria-invalid': boolean
  'aria-describedby': string | undefined
}

function Field({
  label,
  hideLabel,
  hint,
  error,
  className = '',
  control,
}: Labelled & { className?: string; control(wiring: Wiring): ReactNode }): ReactNode {
  const id = useId()
  const noteId = error || hint ? `${id}-note` : undefined
  return (
    <div className={`field ${className}`}>
      <label htmlFor={id} className={hideLabel ? 'visually-hidden' : undefined}>
        {label}
      </label>
      {control({ id, 'aria-invalid': Boolean(error), 'aria-describedby': noteId })}
      {noteId && (
        <p id={noteId} className={error ? 'field-error' : 'small muted'} role={error ? 'alert' : undefined}>
          {error ? <Inert text={error} multiline /> : hint}
        </p>
      )}
    </div>
  )
}

type TextProps<Tag extends 'input' | 'textarea'> = Labelled &
  Omit<ComponentProps<Tag>, 'onChange' | 'value'> & {
    value: string
    onChange(value: string): void
    mono?: boolean
  }

export function TextField(props: TextProps<'input'>): ReactNode {
  const { label, hideLabel, hint, error, className, mono, onChange, ...rest } = props
  return (
    <Field
      {...{ label, hideLabel, hint, error, className }}
      control={(wiring) => (
        <input
          className={mono ? 'input mono' : 'input'}
          spellCheck={false}
          onChange={(event) => onChange(event.target.value)}
          {...wiring}
          {...rest}
        />
      )}
    />
  )
}

export function TextArea(props: TextProps<'textarea'>): ReactNode {
  const { label, hideLabel, hint, error, className, mono, onChange, ...rest } = props
  return (
    <Field
      {...{ label, hideLabel, hint, error, className }}
      control={(wiring) => (
        <textarea
          className={mono ? 'input mono' : 'input'}
          rows={3}
          spellCheck={false}
          onChange={(event) => onChange(event.target.value)}
          {...wiring}
          {...rest}
        />
      )}
    />
  )
}

export interface Option<Value extends string> {
  value: Value
  label: string
}

export interface ChoiceProps<Value extends string> {
  label: string
  value: Value
  options: readonly Option<Value>[]
  onChange(value: NoInfer<Value>): void
  disabled?: boolean
}

export function Select<Value extends string>({
  value,
  options,
  onChange,
  disabled,
  ...field
}: Labelled & ChoiceProps<Value> & { className?: string }): ReactNode {
  return (
    <Field
      {...field}
      control={(wiring) => (
        <div className="select">
          <select
            className="input"
            value={value}
            disabled={disabled}
            onChange={(event) => onChange(event.target.value as Value)}
            {...wiring}
          >
            {options.map((option) => (
              <option key={option.value} value={option.value}>
                {plainText(option.label)}
              </option>
            ))}
          </select>
        </div>
      )}
    />
  )
}
