// Reads the frames that are in scope, and leaves out the others and what password fields hold.
import { type AxNode, command, type Session } from './devtools.ts'
import { type Frame, framesOf, onNode, ownerOf, type PageNode } from './frames.ts'
import { isPasswordField } from './in-page.ts'
import { isField, outline } from './outline.ts'
import { type PointerUses, pointerUsesIn } from './pointer-uses.ts'
import type { Tab } from './tab.ts'

/** The host takes messages of 16 MiB. */
const MOST_CHARS = 2_000_000

export interface Snapshot {
  frames: [Frame, ...Frame[]]
  title: string
  lines: string[]
  /** The password fields. */
  secrets: PageNode[]
}

/** Null if a document changed while it was read: what was read may then be from another site. */
export async function takeSnapshot(tab: Tab): Promise<Snapshot | null> {
  const frames = await framesOf(tab)
  const snapshot: Snapshot = { frames, title: '', lines: [], secrets: [] }
  if (!frames[0].isOpen || frames[0].hasFailed) return snapshot
  const pointerUses = new Map<Session, Promise<PointerUses>>()

  async function read(frame: Frame): Promise<string[]> {
    if (!frame.isOpen) return [`(not granted: ${URL.parse(frame.url)?.origin ?? 'unknown'})`]
    if (frame.hasFailed) return ['(did not load)']
    const { session, id: frameId, loaderId, url } = frame
    const { nodes } = await command<{ nodes: AxNode[] }>(session, 'Accessibility.getFullAXTree', { frameId })
    if (!frame.parent) snapshot.title = nodes[0]?.name?.value.slice(0, 300) ?? ''
    const uses =
      pointerUses.get(session) ?? pointerUsesIn({ frame, backendNodeId: nodes[0]?.backendDOMNodeId ?? 0 })
    pointerUses.set(session, uses)
    const useOf = await uses
    const inner = new Map<number | undefined, string[]>()
    for (const child of frames.filter(({ parent }) => parent === frame))
      inner.set((await ownerOf(child, frame)).backendNodeId, await read(child))
    const secrets = await passwordFields(tab, frame, nodes)
    for (const node of secrets) snapshot.secrets.push({ frame, backendNodeId: node.backendDOMNodeId ?? 0 })
    return outline(nodes, {
      isSecret: (node) => secrets.has(node),
      useOf: (node) => (node.role?.value === 'LabelText' ? undefined : useOf.get(node.backendDOMNodeId ?? 0)),
      frameIn: (node) => inner.get(node.backendDOMNodeId),
      refOf: (node, label) => {
        const backendNodeId = node.backendDOMNodeId ?? 0
        return tab.refs.name({ frameId, loaderId, backendNodeId, url, label, isSecret: secrets.has(node) })
      },
    })
  }

  const reading = read(frames[0])
  await reading.catch(() => {})
  if (stampOf(await framesOf(tab)) !== stampOf(frames)) return null
  let size = 0
  const lines = await reading
  snapshot.lines = lines.filter(({ length }) => {
    size += length
    return size < MOST_CHARS
  })
  if (size >= MOST_CHARS) snapshot.lines.push('(the rest of the page is too long to read)')
  tab.refs.keepOnly(new Set(frames.map(({ loaderId }) => loaderId)))
  return snapshot
}

export function stampOf(frames: readonly Frame[]): string {
  return frames.map(({ loaderId, isOpen }) => `${loaderId} ${isOpen}`).join()
}

async function passwordFields(tab: Tab, frame: Frame, nodes: readonly AxNode[]): Promise<Set<AxNode>> {
  const secrets = new Set<AxNode>()
  const check = async (node: AxNode): Promise<void> => {
    const backendNodeId = node.backendDOMNodeId ?? 0
    const isSecret =
      tab.refs.wasSecret({ loaderId: frame.loaderId, backendNodeId }) ||
      (await onNode({ frame, backendNodeId }, isPasswordField).catch(() => true))
    if (isSecret) secrets.add(node)
  }
  const isInput = (node: AxNode): boolean => node.role?.value !== 'StaticText' && isField(node)
  await Promise.all(nodes.filter((node) => node.backendDOMNodeId && isInput(node)).map(check))
  if (secrets.size > 0) blankNamesFrom(secrets, nodes)
  return secrets
}

/** An element that is named by a field, or by something around one, takes the field's value into its name. */
function blankNamesFrom(secrets: ReadonlySet<AxNode>, nodes: readonly AxNode[]): void {
  const byId = new Map(nodes.map((node) => [node.nodeId, node]))
  const holders = new Map<number | undefined, AxNode[]>()
  for (const secret of secrets) {
    for (let node: AxNode | undefined = secret; node; node = byId.get(node.parentId ?? ''))
      holders.set(node.backendDOMNodeId, [...(holders.get(node.backendDOMNodeId) ?? []), secret])
  }
  for (const node of nodes) {
    const labels = node.properties?.find(({ name }) => name === 'labelledby')?.value.relatedNodes ?? []
    const isFromContents = node.name?.sources?.some(
      (one) => one.type === 'contents' && one.value && !one.superseded,
    )
    const sources = [...labels, ...(isFromContents ? [node] : [])]
    // A label that is wrapped around its own field leaves that field's value out.
    const isTainted = sources.some(({ backendDOMNodeId }) =>
      holders
        .get(backendDOMNodeId)
        ?.some((secret) => secret !== node || backendDOMNodeId === node.backendDOMNodeId),
    )
    if (isTainted) node.name = undefined
  }
}
