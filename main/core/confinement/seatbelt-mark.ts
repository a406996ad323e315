// The rules by which a command's processes are known after they have left their parent and their session.
// native/common/mark.h explains them, and the warden gives the parameters their values.

const MARK = 'dev.drawbridge.mark'
const PARAMETERS = Array.from({ length: 6 }, (_, place) => `MARK${place}`)

/** They grant nothing, since no such service exists. They go last in a profile. */
export const MARK_RULES = [
  allowing(`"${MARK}"`),
  ...PARAMETERS.map((name) => allowing(`(param "${name}")`)),
].join('')

/** Arguments of sandbox-exec for a helper, which no warden has to recognise. */
export const NO_MARK = PARAMETERS.flatMap((name) => ['-D', `${name}=${MARK}`])

function allowing(service: string): string {
  return `(allow mach-lookup (global-name ${service}))\n`
}
