export type BrowserState = Record<never, never>
export type BrowserTopics = Record<never, never>
export const browserCommands = {}
