// A request as a terminal shows it. Nothing that a client wrote can move the cursor or pass for a prompt.
import { plainText } from '../../../preload/visible-text.ts'
import { type Block, type Request, sentenceOf } from '../../model/request.ts'

const LONGEST_LINE = 2000
const MOST_LINES = 200
/** After more lines than this, the lists have scrolled out of sight, and are printed again above the answers. */
const SCREEN_LINES = 40

export function requestText(request: Request, waiting: number): string {
  const choices = request.choices.flatMap(({ label, hint, warning }, index) => [
    `  ${index === 0 ? 'y' : index + 1}  ${label}: ${whole(hint)}`,
    ...(warning ? [`     Warning: ${plainText(warning, 400)}`] : []),
  ])
  const lists = request.blocks.filter(({ kind }) => kind === 'list').flatMap(blockLines)
  const body = request.blocks.flatMap(blockLines)
  return [
    '',
    `Request${waiting > 1 ? ` (1 of ${waiting})` : ''}: ${plainText(sentenceOf(request), 400)}`,
    `  ${plainText(request.reason, 400)}`,
    ...body,
    ...(body.length - lists.length > SCREEN_LINES ? lists : []),
    ...choices,
    '  n  Deny',
  ].join('\n')
}

/** For what an answer covers, which is never shortened. */
function whole(text: string): string {
  return plainText(text, text.length)
}

function blockLines(block: Block): string[] {
  if (block.kind === 'warning') return [`  Warning: ${plainText(block.text, 400)}`]
  if (block.kind === 'facts')
    return block.rows.map(([label, value]) => `  ${plainText(label)}: ${whole(value)}`)
  if (block.kind === 'list') {
    const items = block.items.map(
      ({ text, warning }) => `  ${warning ? `! (${whole(warning)})` : '-'} ${whole(text)}`,
    )
    return [`  ${plainText(block.label)} (${items.length}):`, ...items]
  }
  const lines = block.text.split('\n')
  const omitted =
    lines.length > MOST_LINES ? lines.splice(MOST_LINES / 2, lines.length - MOST_LINES).length : 0
  const shown = lines.map((line) => `  │ ${plainText(line.replaceAll('\t', '  '), LONGEST_LINE)}`)
  if (omitted > 0) shown.splice(MOST_LINES / 2, 0, `  Warning: ${omitted} lines are not shown here.`)
  return block.label ? [`  ${plainText(block.label)}:`, ...shown] : shown
}
