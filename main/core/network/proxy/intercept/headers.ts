import type { IncomingMessage } from 'node:http'

export type Header = [name: string, value: string]

const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-(connection|authorization|authenticate)|te|trailer|transfer-encoding|upgrade|expect|alt-svc)$/i

/** The headers that are meant for the other end, in their order and spelling. */
export function endToEndHeaders({ rawHeaders }: Pick<IncomingMessage, 'rawHeaders'>): Header[] {
  return pairsOf(rawHeaders).filter(([name]) => !HOP_BY_HOP.test(name))
}

export function pairsOf(rawHeaders: readonly string[]): Header[] {
  return rawHeaders.flatMap((name, index): Header[] =>
    index % 2 ? [] : [[name, rawHeaders[index + 1] ?? '']],
  )
}

export function without(headers: readonly Header[], ...names: string[]): Header[] {
  return headers.filter(([name]) => !names.includes(name.toLowerCase()))
}
