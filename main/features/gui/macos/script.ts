// JavaScript for Automation, run by osascript. Written from Apple's documentation, and untested.

/** Defines `perform(order)`, which gives JSON. Keys are posted to the app's process, past global shortcuts. */
export const SCRIPT = `
ObjC.import('AppKit')
ObjC.import('CoreGraphics')
ObjC.import('ApplicationServices')
ObjC.bindFunction('CGPreflightScreenCaptureAccess', ['bool', []])
ObjC.bindFunction('CGRequestScreenCaptureAccess', ['bool', []])
ObjC.bindFunction('CGEventKeyboardSetUnicodeString', ['void', ['void *', 'unsigned long', 'void *']])

const appOf = (pid) => $.NSRunningApplication.runningApplicationWithProcessIdentifier(pid)
const frontPid = () => $.NSWorkspace.sharedWorkspace.frontmostApplication.processIdentifier

function windows() {
  const list = $.CGWindowListCopyWindowInfo($.kCGWindowListOptionOnScreenOnly, 0)
  return ObjC.deepUnwrap(ObjC.castRefToObject(list)).map((window) => {
    const pid = window.kCGWindowOwnerPID
    const app = appOf(pid)
    const { X, Y, Width, Height } = window.kCGWindowBounds
    return {
      id: window.kCGWindowNumber, pid, layer: window.kCGWindowLayer, title: window.kCGWindowName || '',
      executable: app.isNil() ? '' : app.executableURL.path.js, isFront: pid === frontPid(),
      x: X, y: Y, width: Width, height: Height,
    }
  })
}

function focus(window) {
  appOf(window.pid).activateWithOptions($.NSApplicationActivateIgnoringOtherApps)
  const process = Application('System Events').processes.whose({ unixId: window.pid })[0]
  process.frontmost = true
  const match = process.windows().find((one) => one.position().join() === [window.x, window.y].join())
  if (match) match.actions.byName('AXRaise').perform()
  for (let tries = 0; tries < 40 && frontPid() !== window.pid; tries++)
    $.NSRunLoop.currentRunLoop.runUntilDate($.NSDate.dateWithTimeIntervalSinceNow(0.05))
  return frontPid() === window.pid ? null : 'unfocusable'
}

function press(pid, { code, flags, text }) {
  for (const isDown of [true, false]) {
    const event = $.CGEventCreateKeyboardEvent(null, code, isDown)
    $.CGEventSetFlags(event, flags)
    if (text) {
      const units = $(text).dataUsingEncoding($.NSUTF16LittleEndianStringEncoding)
      $.CGEventKeyboardSetUnicodeString(event, text.length, units.bytes)
    }
    $.CGEventPostToPid(pid, event)
  }
}

function point(window, { input, ownPid }) {
  const at = { x: window.x + input.at[0], y: window.y + input.at[1] }
  // The indicator and the Dock's sheet over the whole screen let clicks through.
  const isClear = (one) => (one.pid === ownPid && one.layer >= 1000) || (one.layer === 20 && one.x === 0 && one.y === 0)
  const isInApp = ({ x, y }) => {
    const top = windows().find((one) =>
      !isClear(one) && x >= one.x && x < one.x + one.width && y >= one.y && y < one.y + one.height)
    return top !== undefined && top.pid === window.pid
  }
  if (!isInApp(at)) return 'pointerLeft'
  const post = (event) => $.CGEventPost($.kCGHIDEventTap, event)
  post($.CGEventCreateMouseEvent(null, $.kCGEventMouseMoved, at, 0))
  if (input.kind === 'drag') {
    const to = { x: window.x + input.to[0], y: window.y + input.to[1] }
    if (!isInApp(to)) return 'pointerLeft'
    const left = (type, place) => post($.CGEventCreateMouseEvent(null, type, place, $.kCGMouseButtonLeft))
    left($.kCGEventLeftMouseDown, at)
    for (let move = 1; move <= 10; move++) {
      delay(0.03)
      left($.kCGEventLeftMouseDragged, { x: at.x + (to.x - at.x) * move / 10, y: at.y + (to.y - at.y) * move / 10 })
    }
    // If another window has come in the way, what is dragged goes back to where it was.
    const end = isInApp(to) ? to : at
    left($.kCGEventLeftMouseDragged, end)
    delay(0.09)
    left($.kCGEventLeftMouseUp, end)
    return end === to ? null : 'pointerLeft'
  }
  if (input.kind === 'scroll') {
    post($.CGEventCreateScrollWheelEvent2(null, $.kCGScrollEventUnitLine, 2, -input.down, -input.right, 0))
    return null
  }
  const [button, down, up] = { left: [0, 1, 2], right: [1, 3, 4], middle: [2, 25, 26] }[input.button]
  for (let count = 1; count <= input.count; count++) {
    for (const type of [down, up]) {
      const event = $.CGEventCreateMouseEvent(null, type, at, button)
      $.CGEventSetIntegerValueField(event, $.kCGMouseEventClickState, count)
      post(event)
    }
  }
  return null
}

function act(order) {
  const window = windows().find(({ id, executable }) => id === order.target.id && executable === order.target.executable)
  if (!window) return 'gone'
  if (order.do === 'look') return $.CGPreflightScreenCaptureAccess() || $.CGRequestScreenCaptureAccess() ? null : 'screenRecording'
  if (!$.AXIsProcessTrustedWithOptions($({ AXTrustedCheckOptionPrompt: true }))) return 'accessibility'
  if (!order.fromAnywhere && frontPid() !== window.pid) return 'focusLeft'
  if (order.do === 'focus') return focus(window)
  if (order.do === 'read') return readElements(window, order.limits)
  if (order.do === 'operate') return operate(window, order)
  if (order.do === 'point') return point(window, order)
  for (const key of order.keys) press(window.pid, key)
  return null
}

const perform = (order) => JSON.stringify(order.do === 'list' ? windows() : act(order))
`
