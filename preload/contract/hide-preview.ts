// What the hide dialog shows for the patterns that are being typed.

export interface Matches {
  count: number
  /** The first few, from the folder. A folder's path ends in a slash. */
  examples: string[]
}

export interface PatternPreview {
  pattern: string
  isNegation: boolean
  /** What it hides or, for a negation, keeps in sight. A hidden folder counts once. */
  matches: Matches
  /** Why it may not mean what the user thinks. */
  advice: string | null
}

export interface HidePreview {
  patterns: PatternPreview[]
  /** Matches that are links, whose targets are not hidden by that. */
  links: Matches
  /** What only the first reading of the saved patterns hides. Null if there is nothing to confirm. */
  revealed: Matches | null
  /** The folder was too large to look at whole. */
  isPartial: boolean
}
