// The longest lists that the proxy and the timeline's thread make. These stand apart from the schemas
// that check them, so that neither of the two loads zod.

/** Of a push's refs, and of its commits. The audit log cuts a longer record, and the counts tell of the rest. */
export const MOST_RECORDED_ITEMS = 100

/** Of a review, and so of an undo. */
export const MOST_ROWS = 20_000
