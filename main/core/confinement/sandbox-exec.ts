/** By its full path, which the system protects, so that no PATH can put another program in its place. */
export const SANDBOX_EXEC = '/usr/bin/sandbox-exec'
