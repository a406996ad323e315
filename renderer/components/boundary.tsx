import { Component, type ReactNode, Suspense } from 'react'
import { ErrorState, Loading } from './states.tsx'

/** Keeps a part that fails or is still loading from taking the kill switch and the requests with it. */
export class Boundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state = { error: null as Error | null }

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error }
  }

  override render(): ReactNode {
    const { error } = this.state
    if (error) return <ErrorState message={error.message} onRetry={() => this.setState({ error: null })} />
    return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>
  }
}
