import type { FromChild, ToChild } from '../messages.ts'
import { Child } from './child.ts'
import { MainLink } from './main-link.ts'

interface ParentPort {
  postMessage(message: FromChild): void
  on(event: 'message', listener: (event: { data: ToChild }) => void): void
}

const port = (process as unknown as { parentPort: ParentPort }).parentPort
const main = new MainLink((message) => port.postMessage(message))
let child: Child | undefined

// Sockets are born private.
process.umask(0o077)
port.on('message', ({ data: order }) => {
  if (order.type === 'start') child = new Child(main, order)
  else child?.obey(order)
})
