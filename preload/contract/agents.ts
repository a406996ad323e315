export type AgentsState = Record<never, never>
export type AgentsTopics = Record<never, never>
export const agentsCommands = {}
