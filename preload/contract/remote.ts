export type RemoteState = Record<never, never>
export type RemoteTopics = Record<never, never>
export const remoteCommands = {}
