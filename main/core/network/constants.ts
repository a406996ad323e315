// The values that main and the proxy share. They stand apart from main's schemas, so the proxy loads no zod.

export const MOST_ADDRESSES = 16
/** The name that goes with the password in a sandbox's proxy variables. */
export const PROXY_USER = 'drawbridge'
/** The most of a request's body that its card shows, and that is read before the request is decided. */
export const MOST_SHOWN_BODY_BYTES = 64 << 10
