export type ServersState = Record<never, never>
export type ServersTopics = Record<never, never>
export const serversCommands = {}
