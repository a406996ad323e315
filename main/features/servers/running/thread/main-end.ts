// One link's way to main.
import type { Rpc } from '../../../../lib/rpc.ts'
import type { LinkEvents, MainApi } from '../messages.ts'

export class MainEnd implements Omit<Rpc<LinkEvents>, 'close'> {
  readonly #main: Rpc<MainApi>
  readonly #link: number

  constructor(main: Rpc<MainApi>, link: number) {
    this.#main = main
    this.#link = link
  }

  notify<Name extends keyof LinkEvents>(event: Name, ...parameters: Parameters<LinkEvents[Name]>): void {
    this.#main.notify('fromLink', this.#link, event, parameters)
  }

  call<Name extends keyof LinkEvents>(
    event: Name,
    ...parameters: Parameters<LinkEvents[Name]>
  ): Promise<Awaited<ReturnType<LinkEvents[Name]>>> {
    return this.#main.call('fromLink', this.#link, event, parameters) as Promise<
      Awaited<ReturnType<LinkEvents[Name]>>
    >
  }
}
