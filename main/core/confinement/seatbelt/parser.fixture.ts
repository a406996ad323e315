// Reads a Seatbelt profile, and throws on what sandbox-exec would refuse or silently ignore. It knows only
// the part of the language that profiles which run on real Macs use: those of Codex, sandbox-runtime, nono
// and WebKit. Check a new operation or filter against such a profile before adding it here.

/** sandbox-exec refuses the whole profile for one longer string ("Error reading string"). */
export const LONGEST_STRING = 1025
/** And for a longer list of paths ("pattern serialization length … exceeds maximum"). */
const LONGEST_LIST = 65_535

/** Each operation, with the wider one that decides when none of its own rules matches. */
export const WIDER_OPERATION = new Map([
  ['default', null],
  ...within('default', 'file* process* network* mach* sysctl* ipc* iokit* system* signal pseudo-tty lsopen'),
  ...within('default', 'appleevent-send distributed-notification-post job-creation user-preference*'),
  ...within('file*', 'file-read* file-write* file-ioctl file-mount file-clone file-link'),
  ...within('file*', 'file-map-executable file-test-existence'),
  ...within('file-read*', 'file-read-data file-read-metadata file-read-xattr'),
  ...within('file-write*', 'file-write-create file-write-data file-write-unlink file-write-mode'),
  ...within('file-write*', 'file-write-flags file-write-owner file-write-times file-write-xattr'),
  ...within('process*', 'process-exec* process-fork process-info*'),
  ...within('process-exec*', 'process-exec'),
  ...within('process-info*', 'process-info-pidinfo process-info-listpids process-info-setcontrol'),
  ...within('network*', 'network-bind network-inbound network-outbound'),
  ...within('mach*', 'mach-lookup mach-priv-task-port mach-task-name'),
  ...within('sysctl*', 'sysctl-read sysctl-write'),
  ...within('ipc*', 'ipc-posix-sem ipc-posix-shm'),
  ...within('iokit*', 'iokit-open iokit-get-properties'),
  ...within('system*', 'system-socket system-fcntl'),
  ...within('user-preference*', 'user-preference-read user-preference-write'),
])

function within(wider, names) {
  return names.split(' ').map((name) => [name, wider])
}

const PATH_OPERATIONS = /^(file|network|process-exec)/
const isAbsolute = (value) => /^\/$|^(\/[^/\0]+)+$/.test(value.text ?? '')
const isText = (value) => value.text !== undefined
const isNumber = (value) => /^\d+$/.test(value.word ?? '')
const isWordOf = (words) => (value) => words.split(' ').includes(value.word)

/** For each filter, the operations that take it and the test of its arguments. */
const FILTERS = {
  literal: [PATH_OPERATIONS, isAbsolute],
  path: [PATH_OPERATIONS, isAbsolute],
  subpath: [PATH_OPERATIONS, isAbsolute],
  regex: [PATH_OPERATIONS, isText],
  'path-regex': [PATH_OPERATIONS, isText],
  'vnode-type': [PATH_OPERATIONS, isWordOf('REGULAR-FILE DIRECTORY SYMLINK SOCKET CHARACTER-DEVICE')],
  extension: [/^(file|mach)/, isText],
  target: [/^(signal|process-info|mach-priv)/, isWordOf('self same-sandbox others')],
  'global-name': [/^mach-lookup/, isText],
  'xpc-service-name-prefix': [/^mach-lookup/, isText],
  'sysctl-name': [/^sysctl/, isText],
  'sysctl-name-prefix': [/^sysctl/, isText],
  'iokit-registry-entry-class': [/^iokit/, isText],
  'iokit-user-client-class': [/^iokit/, isText],
  'socket-domain': [/^system-socket/, isWordOf('AF_UNIX AF_INET AF_INET6 AF_SYSTEM AF_ROUTE')],
  'socket-protocol': [/^system-socket/, isNumber],
  'fcntl-command': [/^system-fcntl/, isNumber],
}

/** Gives the rules in order, each `{ action, operations, filters }`. A rule applies if any filter matches. */
export function parseProfile(text, parameters = {}) {
  const [version, ...forms] = readForms(text, parameters)
  if (show(version) !== '(version 1)') throw new Error('A profile starts with (version 1)')
  return forms.map(ruleOf)
}

function readForms(text, parameters) {
  const token = /\s+|;.*|[()]|#"([^"]*)"|"((?:[^"\\]|\\[\s\S])*)"|([^\s()";]+)/y
  const open = [[]]
  while (token.lastIndex < text.length) {
    const at = token.lastIndex
    const [all, raw, quoted, word] = token.exec(text) ?? []
    if (all === undefined) throw new Error(`A string never ends: ${text.slice(at, at + 60)}`)
    const bytes = Buffer.byteLength(raw ?? quoted ?? '')
    if (bytes > LONGEST_STRING) throw new Error(`A string has ${bytes} bytes, above ${LONGEST_STRING}`)

    if (all === '(') open.push([])
    else if (all === ')') {
      if (open.length === 1) throw new Error('A parenthesis closes nothing')
      const list = open.pop()
      open.at(-1).push(evaluated(list, parameters))
    } else if (word !== undefined) open.at(-1).push({ word })
    else if ((raw ?? quoted) !== undefined) open.at(-1).push({ text: raw ?? unescaped(quoted) })
  }
  if (open.length > 1) throw new Error('A parenthesis is never closed')
  return open[0]
}

function unescaped(quoted) {
  const meanings = { '"': '"', '\\': '\\', n: '\n', r: '\r', t: '\t' }
  return quoted.replace(/\\([\s\S])/g, (all, character) => {
    // Scheme drops the backslash, so "\." in a regular expression would match any character.
    if (!meanings[character]) throw new Error(`${all} is no escape in a string`)
    return meanings[character]
  })
}

function evaluated(list, parameters) {
  const [head, ...pieces] = list
  if (head?.word === 'param') {
    if (!Object.hasOwn(parameters, pieces[0]?.text)) throw new Error(`${show(list)} has no value`)
    return { text: parameters[pieces[0].text] }
  }
  if (head?.word !== 'string-append') return list
  if (!pieces.every(isText)) throw new Error('string-append takes strings')
  return { text: pieces.map(({ text }) => text).join('') }
}

function show(form) {
  return Array.isArray(form) ? `(${form.map(show).join(' ')})` : (form?.word ?? JSON.stringify(form?.text))
}

function ruleOf(form) {
  const [head, ...rest] = Array.isArray(form) ? form : []
  if (head?.word !== 'allow' && head?.word !== 'deny') throw new Error(`${show(form)} is no rule`)
  const firstList = rest.findIndex(Array.isArray)
  const operations = rest.slice(0, firstList < 0 ? undefined : firstList).map(show)
  if (operations.length === 0) throw new Error(`${show(form)} names no operation`)
  for (const name of operations) if (!WIDER_OPERATION.has(name)) throw new Error(`${name} is no operation`)
  const filters = rest.slice(operations.length).filter((each) => each[0]?.word !== 'with')
  return { action: head.word, operations, filters: listOf(filters, operations) }
}

/** Seatbelt stores a shared prefix once, so counting whole paths errs on the safe side. */
function listOf(forms, operations) {
  const filters = forms.map((each) => filterOf(each, operations))
  const paths = filters.filter(({ name }) => /^(literal|path|subpath)$/.test(name))
  const bytes = Buffer.byteLength(paths.flatMap(({ values }) => values).join(''))
  if (bytes > LONGEST_LIST) throw new Error(`A list of paths has ${bytes} bytes, above ${LONGEST_LIST}`)
  return filters
}

/** Gives `{ name, values }`, or `{ name, filters }` for a filter made of others. */
function filterOf(form, operations) {
  const [head, ...rest] = Array.isArray(form) ? form : []
  const name = head?.word
  const refuse = (why) => {
    throw new Error(`${show(form).slice(0, 200)} ${why}`)
  }
  const inner = (forms) => ({ name, filters: listOf(forms, operations) })
  if (rest.length === 0) refuse('is no filter')
  if (name === 'require-all' || name === 'require-any') return inner(rest)
  if (name === 'require-not') return rest.length === 1 ? inner(rest) : refuse('takes one filter')
  if (name === 'local' || name === 'remote') {
    if (!operations.every((each) => each.startsWith('network'))) refuse(`does not apply to ${operations}`)
    if (rest.length === 2 && rest[0].word === 'unix-socket') return inner(rest.slice(1))
    const isAddress = rest[0].word === 'ip' && /^(\*|localhost):(\*|\d+)$/.test(rest[1]?.text)
    return isAddress ? { name, values: [rest[1].text] } : refuse('needs * or localhost, and a port')
  }

  const [takenBy, isValid] = Object.hasOwn(FILTERS, name) ? FILTERS[name] : refuse('is no filter')
  if (!operations.every((each) => takenBy.test(each))) refuse(`does not apply to ${operations}`)
  if (!rest.every(isValid)) refuse('has a bad argument')
  const values = rest.map(({ word, text }) => word ?? text)
  return name.endsWith('regex') ? { name: 'regex', values: values.map(regexOf) } : { name, values }
}

/** Seatbelt matches bytes, so this gives one character for each. */
export function bytesOf(text) {
  return Buffer.from(text).toString('latin1')
}

/** Takes plain POSIX only. Seatbelt accepts `(?:…)`, for one, and then matches nothing. */
function regexOf(source) {
  const refuse = (what) => {
    throw new Error(`Seatbelt cannot be trusted with ${what} in the regular expression ${source}`)
  }
  const translated = bytesOf(source).replace(
    /\[\^?\]?[^\]]*\]|\\[\s\S]?|\(\?|[*+?][*+?]|[{}[]|\(\||\|\||\|\)|\(\)/g,
    (part) => {
      if (/^\\[^\w\s]$/.test(part)) return part
      if (!/^\[.+\]$/s.test(part)) refuse(part)
      if (/[\\\x80-\xff]|\[[:.=]/.test(part.slice(1))) refuse(`the class ${part}`)
      return part.replace(/^(\[\^?)\](?=.)/s, '$1\\]')
    },
  )
  return new RegExp(translated, 's')
}
