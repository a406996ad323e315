export type ConfinementState = Record<never, never>
export type ConfinementTopics = Record<never, never>
export const confinementCommands = {}
