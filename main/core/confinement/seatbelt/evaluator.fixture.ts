// A model of how Seatbelt decides, for tests on systems that have no Seatbelt. It follows what Codex,
// sandbox-runtime and nono report from real Macs, and proves nothing about the kernel itself.
import { bytesOf, parseProfile, WIDER_OPERATION } from './parser.fixture.ts'

/** `(deny default)` leaves these allowed. Only a rule that names them denies them. */
const OUTSIDE_DEFAULT = /^(process-info|system-fcntl|file-(clone|link|map-executable|test-existence))/

/**
 * Throws if the profile is invalid. Otherwise it gives `allows(access)`, where an access has an `operation`
 * and whichever of these it concerns: `path` (a real path), `type` (REGULAR-FILE unless given), `name` (of a
 * service, a sysctl or a driver), `target`, `address` (host:port), `domain`, `protocol`, `command`, `extension`.
 * `parameters` holds what sandbox-exec is given with -D.
 */
export function loadProfile(text, parameters = {}) {
  const rules = parseProfile(text, parameters)
  const rulesFor = Map.groupBy(
    rules.flatMap((rule) => rule.operations.map((operation) => ({ ...rule, operation }))),
    ({ operation }) => operation,
  )

  // The last matching rule wins only among those for one operation. A rule for `file-write-create` beats
  // one for `file-write*` wherever the two stand.
  function allows(access) {
    if (!WIDER_OPERATION.has(access.operation)) throw new Error(`${access.operation} is no operation`)
    for (let operation = access.operation; operation; operation = WIDER_OPERATION.get(operation)) {
      if (operation === 'default' && OUTSIDE_DEFAULT.test(access.operation)) return true
      const rule = rulesFor
        .get(operation)
        ?.findLast(({ filters }) => filters.length === 0 || filters.some((each) => matches(each, access)))
      if (rule) return rule.action === 'allow'
    }
    return false
  }

  return { rules, allows }
}

function matches({ name, values, filters }, access) {
  if (name === 'require-all') return filters.every((each) => matches(each, access))
  if (name === 'require-not') return !matches(filters[0], access)
  if (filters) return filters.some((each) => matches(each, access))
  return values.some((value) => matchesValue(name, value, access))
}

function matchesValue(filter, value, access) {
  const { path, name, address } = access
  switch (filter) {
    case 'literal':
    case 'path':
      return path === value
    case 'subpath':
      return path !== undefined && (value === '/' || `${path}/`.startsWith(`${value}/`))
    case 'regex':
      return path !== undefined && value.test(bytesOf(path))
    case 'vnode-type':
      return path !== undefined && value === (access.type ?? 'REGULAR-FILE')
    case 'local':
    case 'remote': {
      const [[host, port], actual] = [value.split(':'), address?.split(':')]
      return !!actual && ['*', actual[0]].includes(host) && ['*', actual[1]].includes(port)
    }
    case 'target':
      return value === access.target
    case 'extension':
      return value === access.extension
    case 'socket-domain':
      return value === access.domain
    case 'socket-protocol':
      return Number(value) === access.protocol
    case 'fcntl-command':
      return Number(value) === access.command
    case 'xpc-service-name-prefix':
      return !!access.isXpcService && name.startsWith(value)
    case 'sysctl-name-prefix':
      return name.startsWith(value)
    default:
      return name === value
  }
}
