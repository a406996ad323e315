// The table of figures.

const HEAD = ['Work', 'Drawbridge', 'Against', 'Ratio', 'Target', 'Met', "Peers' ratios"]

const round = (value) => String(Number(value.toPrecision(3)))

interface Row {
  work: string
  ours: number
  unit?: string
  /** A floor from the same run. With one, the target is for the ratio, and otherwise for `ours`. */
  against?: [name: string, figure: number]
  atMost?: number
  atLeast?: number
  /** By name, in the unit of `ours`. */
  peers?: Record<string, number>
}

export class Report {
  #lines = []

  add({ work, ours, unit = 'ms', against, atMost, atLeast, peers = {} }: Row) {
    const judged = (figure) => (against ? figure / against[1] : figure)
    const show = (figure) => (against ? `${judged(figure).toFixed(2)} ×` : `${round(figure)} ${unit}`)
    const limit = atMost ?? atLeast
    const isMet = judged(ours) <= (atMost ?? Infinity) && judged(ours) >= (atLeast ?? -Infinity)
    const cells = [
      work,
      `${round(ours)} ${unit}`,
      against ? `${against[0]}: ${round(against[1])} ${unit}` : '',
      against ? show(ours) : '',
      ...(limit === undefined
        ? ['', '']
        : [`${atMost === undefined ? '≥' : '≤'} ${limit} ${against ? '×' : unit}`, isMet ? 'yes' : '**no**']),
      Object.entries(peers)
        .map(([name, figure]) => `${name}: ${show(figure)}`)
        .join(', '),
    ]
    this.#lines.push(cells)
  }

  table() {
    return [HEAD, HEAD.map(() => '---'), ...this.#lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n')
  }
}
