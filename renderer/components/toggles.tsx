import './toggles.css'
import { type ReactNode, useId } from 'react'
import type { ChoiceProps } from './fields.tsx'

interface ToggleProps {
  label: string
  checked: boolean
  onChange(checked: boolean): void
  hideLabel?: boolean
  disabled?: boolean
}

export function Switch({ label, checked, onChange, hideLabel, disabled }: ToggleProps): ReactNode {
  return (
    <button
      type="button"
      role="switch"
      className="switch"
      aria-checked={checked}
      aria-label={hideLabel ? label : undefined}
      disabled={disabled}
      onClick={() => onChange(!checked)}
    >
      {!hideLabel && label}
      <span className="switch-track" />
    </button>
  )
}

export function Checkbox({ label, checked, onChange, hideLabel, disabled }: ToggleProps): ReactNode {
  return (
    <label className="checkbox">
      <input
        type="checkbox"
        checked={checked}
        disabled={disabled}
        onChange={(event) => onChange(event.target.checked)}
      />
      <span className={hideLabel ? 'visually-hidden' : undefined}>{label}</span>
    </label>
  )
}

/** One of a few, side by side. It is a radio group, so the arrow keys move through it. */
export function Segmented<Value extends string>({
  label,
  value,
  options,
  onChange,
  disabled,
}: ChoiceProps<Value>): ReactNode {
  const name = useId()
  return (
    <div className="segmented" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            disabled={disabled}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </div>
  )
}
