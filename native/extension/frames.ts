// A tab's documents as they are at this moment, and which of them the client may use.
import { Failure } from '../../main/model/failure.ts'
import { command, type Evaluated, type FrameTree, type Session } from './devtools.ts'
import type { Tab } from './tab.ts'

export interface Frame {
  id: string
  loaderId: string
  session: Session
  parent: Frame | null
  /** For a document with no address of its own, such as about:srcdoc, that of the page that made it. */
  url: string
  /** Whether it and every frame around it are in scope. */
  isOpen: boolean
  hasFailed: boolean
}

export interface PageNode {
  frame: Frame
  backendNodeId: number
}

type Found = FrameTree['frame'] & { session: Session }

/** The top frame comes first. */
export async function framesOf(tab: Tab): Promise<[Frame, ...Frame[]]> {
  const flatten = ({ frame, childFrames = [] }: FrameTree, session: Session): Found[] => [
    { ...frame, session },
    ...childFrames.flatMap((child) => flatten(child, session)),
  ]
  const trees = tab.sessions().map((session) =>
    command<{ frameTree: FrameTree }>(session, 'Page.getFrameTree').then(
      ({ frameTree }) => flatten(frameTree, session),
      // A frame that is there but unknown could be neither left out of a picture nor kept from keys.
      (error: unknown) => (tab.hasLostFrame(session, error) ? [] : Promise.reject(error)),
    ),
  )
  const found = (await Promise.all(trees)).flat()

  async function below(parent: Frame | null): Promise<Frame[]> {
    const frames: Frame[] = []
    for (const { id, parentId, loaderId, session, url, unreachableUrl } of found) {
      if (parentId !== parent?.id) continue
      const hasFailed = unreachableUrl !== undefined
      const frame: Frame = {
        id,
        loaderId,
        session,
        parent,
        url: unreachableUrl ?? url,
        isOpen: false,
        hasFailed,
      }
      if (parent?.isOpen && (await isMadeBy(parent, frame))) frame.url = parent.url
      frame.isOpen = (parent?.isOpen ?? true) && tab.covers(frame.url)
      frames.push(frame, ...(await below(frame)))
    }
    return frames
  }
  const [top, ...rest] = await below(null)
  if (!top) throw new Failure('unavailable', 'The tab has no page. Open it again.')
  return [top, ...rest]
}

async function isMadeBy(parent: Frame, frame: Frame): Promise<boolean> {
  if (frame.url === 'about:srcdoc') return true
  if (!/^(about:blank|blob:|$)/.test(frame.url)) return false
  // Another site's frame can turn itself into a blank one, and keeps its origin.
  return (await inFrame(frame, () => self.origin).catch(() => null)) === new URL(parent.url).origin
}

/** The element that holds a frame, in the frame around it. */
export async function ownerOf({ id }: Frame, parent: Frame): Promise<PageNode> {
  const owner = await command<{ backendNodeId: number }>(parent.session, 'DOM.getFrameOwner', { frameId: id })
  return { frame: parent, backendNodeId: owner.backendNodeId }
}

/** The elements that hold frames outside the scope. */
export function closedOwners(frames: readonly Frame[]): Promise<PageNode[]> {
  return Promise.all(
    frames.flatMap((frame) => (!frame.isOpen && frame.parent?.isOpen ? [ownerOf(frame, frame.parent)] : [])),
  )
}

// Functions run in a world apart from the page's scripts, which cannot then change what they call.
// They travel as text, so they can use nothing but their arguments.

export async function inFrame<Args extends unknown[], Result>(
  frame: Frame,
  run: (...args: Args) => Result,
  ...args: Args
): Promise<Result> {
  const values = args.map((value) => ({ value }))
  return call(frame, run, { executionContextId: await worldOf(frame), arguments: values })
}

export async function onNode<This, Args extends unknown[], Result>(
  node: PageNode,
  run: (this: This, ...args: Args) => Result,
  ...args: Args
): Promise<Result> {
  const values = args.map((value) => ({ value }))
  return call(node.frame, run, { objectId: await objectOf(node), arguments: values })
}

export async function onNodes<Result>(
  node: PageNode,
  run: (this: Element, other: Node) => Result,
  other: PageNode,
): Promise<Result> {
  const objects = [{ objectId: await objectOf(other) }]
  return call(node.frame, run, { objectId: await objectOf(node), arguments: objects })
}

/** The element that a function picks in a frame, if it picks one. */
export async function pickInFrame(
  frame: Frame,
  pick: (text: string) => Element | undefined,
  text: string,
): Promise<PageNode | null> {
  const { result } = await command<Evaluated>(frame.session, 'Runtime.callFunctionOn', {
    functionDeclaration: String(pick),
    executionContextId: await worldOf(frame),
    arguments: [{ value: text }],
  })
  if (result.subtype !== 'node') return null
  const { node } = await command<{ node: { backendNodeId: number } }>(frame.session, 'DOM.describeNode', {
    objectId: result.objectId,
  })
  return { frame, backendNodeId: node.backendNodeId }
}

async function worldOf({ session, id }: Frame): Promise<number> {
  const params = { frameId: id, worldName: 'drawbridge' }
  return (await command<{ executionContextId: number }>(session, 'Page.createIsolatedWorld', params))
    .executionContextId
}

export async function objectOf({ frame, backendNodeId }: PageNode): Promise<string> {
  const params = { backendNodeId, executionContextId: await worldOf(frame) }
  return (await command<{ object: { objectId: string } }>(frame.session, 'DOM.resolveNode', params)).object
    .objectId
}

async function call<Result>({ session }: Frame, run: object, target: object): Promise<Result> {
  const params = { ...target, functionDeclaration: String(run), returnByValue: true }
  const { result, exceptionDetails } = await command<Evaluated>(session, 'Runtime.callFunctionOn', params)
  if (!exceptionDetails) return result.value as Result
  const [cause] = (exceptionDetails.exception?.description ?? exceptionDetails.text).split('\n')
  throw new Failure('unavailable', `The page refused that (${cause}). Take a new snapshot.`)
}
