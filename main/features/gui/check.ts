import type { Check } from '../../model/health.ts'

/** Whether the GUI tools can work on this desktop. It connects to nothing. */
export function checkGui(platform: NodeJS.Platform, env: NodeJS.ProcessEnv): Check {
  const check = { id: 'gui', title: 'Desktop apps' }
  if (platform === 'darwin') {
    const detail =
      'Untested on macOS. At first use, macOS asks you to give Drawbridge Accessibility (for input) and Screen Recording (for screenshots).'
    return { ...check, state: 'ok', detail }
  }
  // XWayland sets DISPLAY too, but cannot tell whether a Wayland window has the focus or covers a point.
  if (env.WAYLAND_DISPLAY || env.XDG_SESSION_TYPE === 'wayland') {
    return {
      ...check,
      state: 'info',
      detail:
        'On Wayland, clients cannot list windows, take screenshots or send input, not even to XWayland apps: Drawbridge could not check which app would get it. Everything else works.',
      mend: 'To use these tools, choose an X11 (Xorg) session when you log in.',
    }
  }
  if (!env.DISPLAY)
    return { ...check, state: 'info', detail: 'There is no display, so clients cannot use desktop apps.' }
  return { ...check, state: 'ok', detail: 'X11: clients can use an app when you allow it.' }
}
