// Sorts programs by what control of them would amount to. The names are those of executables and scripts.
import { basename } from 'node:path'
import type { Role } from '../../core/permissions/app.ts'
import type { Program } from '../../model/client.ts'

const names = (list: string): RegExp => new RegExp(`^(${list.trim().split(/\s+/).join('|')})$`, 'i')

// A portal draws Drawbridge's own file dialogs, and a prompt unlocks its keychain. Accessibility tools
// reach every app, and every Flatpak app speaks through an xdg-dbus-proxy, so a grant for one would be for all.
const DESKTOP = names(`
  gnome-shell gnome-panel gnome-flashback plasmashell krunner kwin.* mutter.* cinnamon budgie-panel
  (xfce4|mate|lxqt)-panel lxpanel tint2 polybar plank latte-dock cairo-dock i3bar xmobar stalonetray trayer
  xfdesktop rofi dmenu ulauncher albert synapse kupfer gmrun xfce4-appfinder lxqt-runner
  dunst .*-notifyd .*notification-daemon lxqt-notificationd notify-osd deadd-notification-center
  xdg-desktop-portal.* gcr-prompter kwalletd.* ksecretd pinentry.* .*polkit.* .*policykit.* .*askpass.*
  .*screensaver.* kscreenlocker.* i3lock slock xsecurelock light-locker
  sway(bar|nag|lock|nc.*|osd.*) waybar wofi fuzzel mako wlogout gtklock hypr(land|lock|panel) nwg-.* eww
  cosmic-(panel|launcher|applet.*|notifications) ding\\.js org\\.gnome\\.Shell.* ibus-.* fcitx.* onboard
  orca accerciser xdg-dbus-proxy
  Dock SystemUIServer ControlCenter NotificationCenter UserNotificationCenter Spotlight Raycast Alfred
  SecurityAgent loginwindow WindowServer coreautha universalAccessAuthWarn
`)
// With the editors that have a terminal built in.
const TERMINAL = names(`
  .*terminal.* .*term u?rxvt.* konsole yakuake kitty alacritty wezterm.* ghostty tilix terminator terminology
  guake tilda sakura st kgx ptyxis.* foot hyper tabby warp rio iTerm2 cool-retro-term ssh
  code code-insiders code-oss codium cursor windsurf zed zed-editor emacs.* gvim vim\\..* neovide
  idea pycharm webstorm goland clion
`)
const BROWSER = names(`
  chrome chromium.* google.chrome.* firefox.* librewolf waterfox floorp zen(-bin)? brave.* msedge microsoft.edge.*
  opera vivaldi.* epiphany falkon konqueror qutebrowser Safari Arc .*browser
`)

export function roleOf({ executable, script }: Program): Role {
  if (executable === process.execPath) return 'drawbridge'
  const is = (kind: RegExp): boolean => [executable, script ?? ''].some((path) => kind.test(basename(path)))
  // Another copy, such as an installed one beside a checkout.
  if (is(/^drawbridge$/i)) return 'drawbridge'
  if (is(DESKTOP)) return 'desktop'
  if (is(TERMINAL)) return 'terminal'
  return is(BROWSER) ? 'browser' : 'app'
}
