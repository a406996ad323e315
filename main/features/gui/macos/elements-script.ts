// JavaScript for Automation that reads and uses a window's elements through the accessibility API. Untested.
// An element cannot be kept from one run of osascript to the next, so its handle is the way to it, with
// the role and the title that it had.

/** Follows SCRIPT. It defines `readElements` and `operate`, which give a reason as a string when they refuse. */
export const ELEMENTS_SCRIPT = `
const CANNOT_COMPLETE = -25204

// What comes back is a raw reference, and has to be cast before it is used.
function attribute(element, name) {
  const answer = Ref()
  const status = Number($.AXUIElementCopyAttributeValue(element, $(name), answer))
  if (status === CANNOT_COMPLETE) throw 'hung'
  return status === 0 ? ObjC.castRefToObject(answer[0]) : null
}

function plain(element, name) {
  const value = attribute(element, name)
  const unwrapped = value && ObjC.unwrap(value)
  return ['string', 'number', 'boolean'].includes(typeof unwrapped) ? unwrapped : null
}

function listed(element, name, most) {
  const all = attribute(element, name)
  return Array.from({ length: all ? Math.min(Number(all.count), most) : 0 }, (_, index) => all.objectAtIndex(index))
}

function pidOf(element) {
  const answer = Ref()
  return Number($.AXUIElementGetPid(element, answer)) === 0 ? Number(answer[0]) : 0
}

// The window, or the modal dialog or sheet that is in its way. Without one, the menu bar follows.
function rootsOf(window) {
  const app = $.AXUIElementCreateApplication(window.pid)
  $.AXUIElementSetMessagingTimeout(app, 5)
  const all = listed(app, 'AXWindows', 100)
  const isThere = (one) => {
    const position = attribute(one, 'AXPosition')
    const found = position && /x:(-?[\\d.]+) y:(-?[\\d.]+)/.exec(ObjC.unwrap(position.description))
    return found && Math.round(found[1]) === Math.round(window.x) && Math.round(found[2]) === Math.round(window.y)
  }
  const there = all.filter(isThere)
  const matches = there.length > 1 ? there.filter((one) => plain(one, 'AXTitle') === window.title) : there
  if (matches.length !== 1) throw all.length === 0 ? 'exposesNothing' : 'ambiguous'
  const front = all.find((one) => plain(one, 'AXModal')) ||
    listed(matches[0], 'AXChildren', 500).find((one) => plain(one, 'AXRole') === 'AXSheet')
  return front ? [front] : [matches[0], attribute(app, 'AXMenuBar')].filter(Boolean)
}

// The first menu of the bar is Apple's, which is the desktop's and can shut the Mac down.
const childrenOf = (element, role, most) => listed(element, 'AXChildren', most).slice(role === 'AXMenuBar' ? 1 : 0)
const handleOf = (way, element) => JSON.stringify([way, plain(element, 'AXRole'), plain(element, 'AXTitle')])

function orReason(work) {
  try {
    return work()
  } catch (error) {
    if (typeof error === 'string') return error
    throw error
  }
}

function readElements(window, limits) {
  const tree = { elements: [], isCut: false }
  const giveUpAt = Date.now() + limits.ms
  function visit(element, way) {
    const depth = way.length - 1
    if (tree.elements.length >= limits.elements || depth > limits.depth || Date.now() > giveUpAt) {
      tree.isCut = true
      return
    }
    if (pidOf(element) !== window.pid) return void tree.elements.push({ handle: '', depth, role: 'embedded' })
    const role = plain(element, 'AXRole') || ''
    const subrole = plain(element, 'AXSubrole')
    const isSecret = [role, subrole].includes('AXSecureTextField')
    const value = isSecret ? null : plain(element, 'AXValue')
    tree.elements.push({
      handle: handleOf(way, element), depth, role, subrole,
      name: String(plain(element, 'AXTitle') || plain(element, 'AXDescription') || '').slice(0, limits.name),
      value: typeof value === 'string' ? value.slice(0, limits.text + 1) : value,
      enabled: plain(element, 'AXEnabled'), focused: plain(element, 'AXFocused'),
      selected: plain(element, 'AXSelected'), mark: role === 'AXMenuItem' ? plain(element, 'AXMenuItemMarkChar') : null,
    })
    const children = isSecret ? [] : childrenOf(element, role, limits.children + 1)
    if (children.length > limits.children) tree.isCut = true
    children.slice(0, limits.children).forEach((child, index) => visit(child, [...way, index]))
  }
  return orReason(() => {
    rootsOf(window).forEach((root, index) => visit(root, [index]))
    return tree
  })
}

function operate(window, { handle, operation }) {
  return orReason(() => {
    const [way] = JSON.parse(handle)
    const element = way.slice(1).reduce(
      (parent, index) => parent && childrenOf(parent, plain(parent, 'AXRole'), index + 2)[index],
      rootsOf(window)[way[0]],
    )
    if (!element || pidOf(element) !== window.pid || handleOf(way, element) !== handle) return 'unreadable'
    const set = (name, value) => $.AXUIElementSetAttributeValue(element, $(name), value)
    const isRow = plain(element, 'AXRole') === 'AXRow'
    const status = operation.do === 'set' ? set('AXValue', $(operation.to))
      : isRow ? set('AXSelected', $.NSNumber.numberWithBool(true))
      : $.AXUIElementPerformAction(element, $('AXPress'))
    // A press that opens a modal dialog is not answered until the dialog closes.
    return Number(status) === 0 || (operation.do !== 'set' && Number(status) === CANNOT_COMPLETE) ? null : 'notTaken'
  })
}
`
