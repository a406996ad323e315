export type FilesState = Record<never, never>
export type FilesTopics = Record<never, never>
export const filesCommands = {}
