/** A map that forgets the entry that was set longest ago once it is full. */
export class Recent<Value> extends Map<string, Value> {
  readonly #most: number

  constructor(most: number) {
    super()
    this.#most = most
  }

  override set(key: string, value: Value): this {
    this.delete(key)
    if (this.size >= this.#most) this.delete(this.keys().next().value ?? '')
    return super.set(key, value)
  }
}
