// The thread that speaks MCP to the servers. All that a server sends but a short answer is parsed here, so a
// flood or a huge message does not delay main.

import { doNothing } from '../../../../lib/diagnostics.ts'
import { serve } from '../../../../lib/worker-link.ts'
import { BrowserSignIn } from '../../sign-in/thread/browser-sign-in.ts'
import { dispatch, type LinkApi, type MainApi, type ThreadApi } from '../messages.ts'
import { Link } from './link.ts'
import { MainEnd } from './main-end.ts'

// The schema compiler warns of each format that it does not know, in the server's own words.
console.warn = doNothing

const links = new Map<number, Link>()
const signIns = new Map<number, BrowserSignIn>()

const main = serve<ThreadApi, MainApi>({
  open: (id, options): void => void links.set(id, new Link(new MainEnd(main, id), options)),
  toLink: (id, method, parameters) => dispatch<LinkApi>(links.get(id), method, parameters),
  beginSignIn(id, order) {
    const signIn = new BrowserSignIn(order)
    signIns.set(id, signIn)
    return signIn.begin()
  },
  finishSignIn: (id) => signIns.get(id)?.finished ?? Promise.reject(new Error('It was cancelled.')),
  close(id) {
    for (const open of [links, signIns]) {
      open.get(id)?.close()
      open.delete(id)
    }
  },
})
