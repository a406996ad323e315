/** A request that the proxy does not carry. Its message is the reply's body, and shows in the command's result. */
export class HttpRefusal extends Error {
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}
