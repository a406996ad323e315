export type ActivityState = Record<never, never>
export type ActivityTopics = Record<never, never>
export const activityCommands = {}
