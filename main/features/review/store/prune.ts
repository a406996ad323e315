// Keeps the store within its limits. Age deletes only what the user has reviewed or done themselves.
import type { Limits } from '../limits.ts'
import type { Database } from './database.ts'
import type { Objects } from './objects.ts'

/** A step that is reviewed, or is the user's with no unreviewed step of another author before it. */
const IS_SPARE = `id <= (SELECT reviewed FROM projects WHERE folder = steps.folder) OR NOT EXISTS (
  SELECT 1 FROM steps AS work JOIN projects USING (folder)
  WHERE folder = steps.folder AND work.author != 'user' AND work.id > reviewed AND work.id <= steps.id)`

const ROOTS = `SELECT tree FROM projects UNION SELECT before FROM steps UNION SELECT after FROM steps
  UNION SELECT undoing ->> 'before' FROM projects UNION SELECT undoing ->> 'target' FROM projects
  UNION SELECT contents ->> 'tree' FROM checkpoints UNION SELECT contents ->> 'history' FROM checkpoints`

export function collectGarbage(database: Database, objects: Objects): void {
  const rows = database.sql(ROOTS).all()
  objects.keepOnly(rows.flatMap(({ tree }) => (tree as string | null) ?? []))
}

/** @param inUse The folders that are being followed, whose latest state stays. */
export function prune(
  { database, objects, limits }: { database: Database; objects: Objects; limits: Limits },
  inUse: readonly string[],
  now: number,
): void {
  const run = (text: string, ...values: (string | number)[]): number =>
    Number(database.sql(text).run(...values).changes)
  const dropSteps = (which: string, value: number): number => {
    const losing = `SELECT folder FROM steps WHERE ${which} AND NOT (${IS_SPARE})`
    run(`UPDATE projects SET has_lost_steps = 1 WHERE folder IN (${losing})`, value)
    return run(`DELETE FROM steps WHERE ${which}`, value)
  }
  const dropOlder = (time: number): number =>
    run(`DELETE FROM steps WHERE at < ? AND (${IS_SPARE})`, time) +
    run('DELETE FROM checkpoints WHERE at < ?', time) +
    run(
      `DELETE FROM projects WHERE at < ? AND undoing IS NULL AND NOT is_open
       AND folder NOT IN (SELECT folder FROM steps) AND folder NOT IN (SELECT value FROM json_each(?))`,
      time,
      JSON.stringify(inUse),
    )
  const isFull = (): boolean => objects.bytes > limits.storeBytes

  const beyondCount = `id IN (SELECT id FROM
    (SELECT id, row_number() OVER (PARTITION BY folder ORDER BY id DESC) AS place FROM steps) WHERE place > ?)`
  if (dropOlder(now - limits.ageMs) + dropSteps(beyondCount, limits.steps) > 0 || isFull())
    collectGarbage(database, objects)
  if (isFull() && dropOlder(Number.MAX_SAFE_INTEGER) > 0) collectGarbage(database, objects)
  // The newest step stays, since it may be the one that deleted everything.
  const oldestQuarter =
    'id IN (SELECT id FROM steps ORDER BY id LIMIT (SELECT CAST((count(*) + 2) / ? AS INTEGER) FROM steps))'
  while (isFull() && dropSteps(oldestQuarter, 4) > 0) collectGarbage(database, objects)
}
