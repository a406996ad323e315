import './button.css'
import type { LucideIcon } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'

export interface ButtonProps extends ComponentProps<'button'> {
  /** `danger` is the kill switch's red. */
  variant?: 'secondary' | 'primary' | 'ghost' | 'danger'
  size?: 'normal' | 'small'
  icon?: LucideIcon
}

export function Button({
  variant = 'secondary',
  size = 'normal',
  icon: Icon,
  className = '',
  children,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button type="button" className={`button ${className}`} data-variant={variant} data-size={size} {...rest}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  )
}

export function IconButton({
  label,
  ...rest
}: Omit<ButtonProps, 'children'> & { icon: LucideIcon; label: string }): ReactNode {
  return <Button variant="ghost" size="small" data-icon-only aria-label={label} title={label} {...rest} />
}
