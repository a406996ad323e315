// The apps that clients have started. The kill switch spares them, so its report must name those that are open.

export class LaunchedApps {
  readonly #names = new Map<number, string>()

  /** @param id A process of the app, or, if negative, a group of its processes. */
  add(name: string, id: number): void {
    this.#names.set(id, name)
  }

  stillOpen(): string[] {
    for (const id of this.#names.keys()) if (!exists(id)) this.#names.delete(id)
    return [...new Set(this.#names.values())]
  }
}

function exists(id: number): boolean {
  try {
    // Signal 0 is not sent. It only asks.
    return process.kill(id, 0)
  } catch {
    return false
  }
}
