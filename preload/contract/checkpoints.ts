export type CheckpointsState = Record<never, never>
export type CheckpointsTopics = Record<never, never>
export const checkpointsCommands = {}
