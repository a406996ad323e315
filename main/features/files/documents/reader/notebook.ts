// A Jupyter notebook as cells with their outputs. A picture is named, and never given as base64.
import { stripVTControlCharacters } from 'node:util'
import { z } from 'zod'
import { clip } from '../../../../core/files/encoding.ts'
import { countOf } from '../../../../core/files/limits.ts'
import type { Answer } from '../answer.ts'
import { formatOf, isPicture } from '../formats.ts'
import type { Selection } from '../order.ts'
import { chosenPages, Refusal } from './refusal.ts'

const MAX_OUTPUT_CHARS = 8000
const TEXT_TYPES = ['text/markdown', 'text/plain', 'text/latex', 'text/html']

const lines = z.union([z.string(), z.array(z.string()).transform((each) => each.join(''))])
const byType = z.record(z.string(), lines.catch(''))
const outputSchema = z.object({
  output_type: z.string(),
  name: z.string().optional(),
  text: lines.optional(),
  data: byType.default({}),
  ename: z.string().optional(),
  evalue: z.string().optional(),
  traceback: z.array(z.string()).default([]),
})
const cellSchema = z.object({
  cell_type: z.string(),
  source: lines,
  execution_count: z.number().nullish(),
  outputs: z.array(outputSchema).default([]),
  attachments: z.record(z.string(), byType).default({}),
})
const notebookSchema = z.object({ nbformat: z.number(), cells: z.array(cellSchema) })

type Cell = z.infer<typeof cellSchema>

/** Null if the text is not a notebook, as with the marks of a merge conflict in it. */
export async function readNotebook(json: string, { page, picture }: Selection): Promise<Answer | null> {
  let cells: Cell[]
  try {
    cells = notebookSchema.parse(JSON.parse(json)).cells
  } catch {
    return null
  }
  const [first = 1] = chosenPages(cells.length, page, 'cell')
  if (picture) return pictureIn(cells[first - 1], first)
  const text = cells.slice(first - 1).map((cell, index) => cellText(cell, first + index))
  return {
    kind: 'text',
    about: `a notebook of ${countOf(cells.length, 'cell')}`,
    // Markdown and HTML can hold a picture as an address.
    text: text.join('').replace(/;base64,[\w+/=]{64,}/g, ';base64,…'),
    hint: "Set page to start at a cell, and picture to see that cell's image.",
  }
}

function cellText({ cell_type, source, execution_count, outputs }: Cell, number: number): string {
  const run = execution_count ? `, run ${execution_count}` : ''
  const parts = [`--- Cell ${number} (${cell_type}${run}) ---`, source.trimEnd(), ...outputs.map(outputText)]
  return `${parts.filter(Boolean).join('\n')}\n`
}

function outputText({
  output_type,
  name,
  text,
  data,
  ename,
  evalue,
  traceback,
}: z.infer<typeof outputSchema>): string {
  const shown = TEXT_TYPES.find((type) => data[type])
  const others = Object.keys(data).filter((type) => !TEXT_TYPES.includes(type))
  const error = output_type === 'error' ? traceback.join('\n') || `${ename}: ${evalue}` : undefined
  // A progress bar draws each state over the last.
  const whole = stripVTControlCharacters(error ?? text ?? data[shown ?? ''] ?? '')
    .split(/\r?\n/)
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .trimEnd()
  const half = MAX_OUTPUT_CHARS / 2
  const cut = `${clip(whole, half)}\n[${whole.length - MAX_OUTPUT_CHARS} characters are left out.]\n${whole.slice(-half).toWellFormed()}`
  const label = [error === undefined ? (name ?? 'output') : 'error', ...others].join(', ')
  return `[${label}]\n${whole.length > MAX_OUTPUT_CHARS ? cut : whole}`.trimEnd()
}

async function pictureIn(cell: Cell | undefined, number: number): Promise<Answer> {
  const bundles = [
    ...(cell?.outputs ?? []).map(({ data }) => data),
    ...Object.values(cell?.attachments ?? {}),
  ]
  for (const [type, content] of bundles.flatMap((bundle) => Object.entries(bundle))) {
    const bytes = Buffer.from(type.startsWith('image/') ? content : '', 'base64')
    const format = formatOf(bytes)
    if (!isPicture(format)) continue
    const picture = await (await import('./picture.ts')).readPicture(bytes, format)
    return { ...picture, about: `a notebook. Cell ${number} has ${picture.about}` }
  }
  throw new Refusal('not_found', `has no picture in cell ${number}.`)
}
