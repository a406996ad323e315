// The Servers page's buttons for signing in. Signing out is forgetting the server's secret of that name.
import type { Needs } from '../../../core/needs.ts'
import { Failure } from '../../../model/failure.ts'
import { titleOf } from '../receipts/receipts.ts'
import type { Servers } from '../servers.ts'

export function serveSignIn({ view, paths }: Needs<'view' | 'paths'>, servers: Servers): void {
  view.plan('server.signIn', ({ id, page }) => {
    const server = servers.get(id)
    const { state, entry } = server
    if (state.kind !== 'needs-sign-in')
      throw new Failure('conflict', 'That server is not waiting for a sign-in.')
    if (state.page !== page)
      throw new Failure('conflict', 'Its sign-in page has changed. Read the new address.')
    return {
      summary: `Began to sign in to the server ${titleOf(entry, paths.home)}`,
      detail: { server: id, page },
      run: () => server.signIn(),
    }
  })
}
