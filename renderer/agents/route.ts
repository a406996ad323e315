import { navigate } from '../store/route.ts'

/** Opens the Agents page with the form for a new run. Without a name, the first agent is chosen. */
export function openNewRun(agent = ''): void {
  navigate('agents', { agent })
}

export function showRun(run: string | undefined): void {
  navigate('agents', { run })
}
