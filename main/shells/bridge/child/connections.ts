// The connections that main knows by number.

export interface Connection {
  send?(line: string): void
  close(): void
}

export class Connections {
  readonly #open = new Map<number, Connection>()
  #lastId = 0

  add(connection: Connection): number {
    this.#open.set(++this.#lastId, connection)
    return this.#lastId
  }

  get(id: number): Connection | undefined {
    return this.#open.get(id)
  }

  delete(id: number): void {
    this.#open.delete(id)
  }
}
