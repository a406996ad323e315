import { create } from 'zustand'
import { useShallow } from 'zustand/react/shallow'
import type { DrawbridgeApi, State } from '../../preload/contract/contract.ts'
import { type Mirror, mirrorState } from './mirror.ts'

declare global {
  interface Window {
    drawbridge: DrawbridgeApi
  }
}

export const useMirror = create<Mirror>(() => ({ state: null, error: null }))

export function followMain(): void {
  mirrorState(window.drawbridge, useMirror.setState)
}

/** Reads main's state. The result is compared shallowly, so `select` may filter a list. */
export function useApp<Value>(select: (state: State) => Value): Value {
  // The shell renders nothing that calls this until the snapshot is in.
  return useMirror(useShallow(({ state }) => select(state as State)))
}
