import { create } from 'zustand'

export interface Toast {
  id: number
  text: string
  tone: 'info' | 'failure'
  action?: { label: string; run(): unknown }
}

const MOST_TOASTS = 3
const SHOWN_MS = { info: 6000, failure: 12_000 }

export const useToasts = create<{ toasts: Toast[]; lastId: number }>(() => ({ toasts: [], lastId: 0 }))

export function toast(
  text: string,
  { tone = 'info', action }: Partial<Omit<Toast, 'id' | 'text'>> = {},
): void {
  const id = useToasts.getState().lastId + 1
  useToasts.setState(({ toasts }) => ({
    lastId: id,
    toasts: [...toasts.filter((other) => other.text !== text), { id, text, tone, action }].slice(
      -MOST_TOASTS,
    ),
  }))
  setTimeout(() => dismissToast(id), SHOWN_MS[tone])
}

export function dismissToast(id: number): void {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((other) => other.id !== id) }))
}
