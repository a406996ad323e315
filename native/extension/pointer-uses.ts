// Finds the elements that can be clicked, dragged or dropped on, which the accessibility tree does not tell.
import { command } from './devtools.ts'
import { objectOf, type PageNode } from './frames.ts'

export type PointerUse = 'clickable' | 'draggable' | 'dropzone'
/** By backend node id. */
export type PointerUses = ReadonlyMap<number, PointerUse>

/** A framework listens for every event on its root, which says nothing about that element. */
const MOST_OWN_LISTENERS = 20

interface DomSnapshot {
  strings: string[]
  documents: {
    nodes: {
      backendNodeId: number[]
      parentIndex: number[]
      attributes: number[][]
      isClickable?: { index: number[] }
    }
    layout: { nodeIndex: number[]; styles: number[][] }
  }[]
}

interface Listener {
  type: string
  backendNodeId?: number
}

/** @param document The outermost document of its process. The frames in that process are covered too. */
export async function pointerUsesIn(document: PageNode): Promise<PointerUses> {
  const { session } = document.frame
  const [{ documents, strings }, { listeners }] = await Promise.all([
    command<DomSnapshot>(session, 'DOMSnapshot.captureSnapshot', { computedStyles: ['cursor'] }),
    objectOf(document).then((objectId) =>
      command<{ listeners: Listener[] }>(session, 'DOMDebugger.getEventListeners', {
        objectId,
        depth: -1,
        pierce: true,
      }),
    ),
  ])
  const uses = new Map<number, PointerUse>()
  for (const { nodes } of documents)
    for (const index of nodes.isClickable?.index ?? []) uses.set(nodes.backendNodeId[index] ?? 0, 'clickable')
  for (const [id = 0, own] of Map.groupBy(listeners, ({ backendNodeId }) => backendNodeId)) {
    if (own.length > MOST_OWN_LISTENERS) continue
    if (own.some(({ type }) => type === 'drop')) uses.set(id, 'dropzone')
    else if (own.some(({ type }) => type === 'pointerdown' || type === 'pointerup')) uses.set(id, 'clickable')
  }
  for (const one of documents) for (const id of draggablesIn(one, strings)) uses.set(id, 'draggable')
  return uses
}

function draggablesIn(
  { nodes, layout }: DomSnapshot['documents'][number],
  strings: readonly string[],
): number[] {
  const grabbed = new Set(
    layout.nodeIndex.filter((_, at) => /^(grab|move)$/.test(strings[layout.styles[at]?.[0] ?? -1] ?? '')),
  )
  // Names and values take turns in the list.
  const isMarked = (pairs: number[] = []): boolean =>
    pairs.some(
      (name, at) => at % 2 === 0 && strings[name] === 'draggable' && strings[pairs[at + 1] ?? -1] === 'true',
    )
  // What is inside an element inherits its cursor.
  const isHandle = (index: number): boolean =>
    grabbed.has(index) && !grabbed.has(nodes.parentIndex[index] ?? -1)
  return nodes.backendNodeId.filter((_, index) => isMarked(nodes.attributes[index]) || isHandle(index))
}
