// A request as a terminal shows it. Nothing that a client wrote can move the cursor or pass for a prompt.
import { plainText } from '../../preload/visible-text.ts'
import { type Block, type Request, sentenceOf } from '../gate/request.ts'

const LONGEST_LINE = 2000
const MOST_LINES = 200

export function requestText(request: Request, waiting: number): string {
  const choices = request.choices.flatMap(({ label, hint, warning }, index) => [
    `  ${index === 0 ? 'y' : index + 1}  ${label}: ${plainText(hint, 400)}`,
    ...(warning ? [`     Warning: ${plainText(warning, 400)}`] : []),
  ])
  return [
    '',
    `Request${waiting > 1 ? ` (1 of ${waiting})` : ''}: ${plainText(sentenceOf(request), 400)}`,
    `  ${plainText(request.reason, 400)}`,
    ...request.blocks.flatMap(blockLines),
    ...choices,
    '  n  Deny',
  ].join('\n')
}

function blockLines(block: Block): string[] {
  if (block.kind === 'warning') return [`  Warning: ${plainText(block.text, 400)}`]
  if (block.kind === 'facts')
    return block.rows.map(([label, value]) => `  ${plainText(label)}: ${plainText(value, LONGEST_LINE)}`)
  const lines = block.text.split('\n')
  const omitted =
    lines.length > MOST_LINES ? lines.splice(MOST_LINES / 2, lines.length - MOST_LINES).length : 0
  const shown = lines.map((line) => `  │ ${plainText(line.replaceAll('\t', '  '), LONGEST_LINE)}`)
  if (omitted > 0) shown.splice(MOST_LINES / 2, 0, `  Warning: ${omitted} lines are not shown here.`)
  return block.label ? [`  ${plainText(block.label)}:`, ...shown] : shown
}
