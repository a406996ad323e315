appId: app.drawbridge.desktop
productName: Drawbridge
icon: assets/icon.png
directories:
  output: release
  buildResources: scripts/package
# The Electron that the tests ran on. The C code is compiled for this machine alone, so no other is needed.
electronDist: node_modules/electron/dist
electronLanguages: [en-US, en]
publish: null

beforeBuild: scripts/package/hooks.mjs
afterPack: scripts/package/hooks.mjs

files:
  - dist
  - "!dist/node_modules"
  - assets/icon.png
  - assets/tray
  - native/cli/drawbridge
  - { from: .cache/unbundled, to: node_modules }
# What the kernel, a sandbox, the desktop or a browser opens cannot be inside the archive.
asarUnpack:
  - assets/**
  - dist/{native,extension}/**
  - native/**
  - "**/{*.node,rg,spawn-helper}"
extraResources:
  - { from: LICENSE, to: LICENSE }
  - { from: dist/THIRD-PARTY-LICENSES.txt, to: THIRD-PARTY-LICENSES.txt }

electronFuses:
  # Otherwise any program could run its own code as Drawbridge, with its keychain and screen permissions.
  runAsNode: false
  # NODE_OPTIONS=--require would do the same.
  enableNodeOptionsEnvironmentVariable: false
  # An inspector, by flag or by SIGUSR1, is a port without a password into main, which holds all authority.
  enableNodeCliInspectArguments: false
  # Code is taken from app.asar alone, never from a folder put beside it.
  onlyLoadAppFromAsar: true
  # On macOS, a changed app.asar is refused. Electron has no such check on Linux.
  enableEmbeddedAsarIntegrityValidation: true
  # The window has a scheme of its own, so file: pages need no rights.
  grantFileProtocolExtraPrivileges: false
  # There are no cookies, and their key would cost the user a second keychain prompt.
  enableCookieEncryption: false
  # The app ships no V8 snapshot of its own.
  loadBrowserProcessSpecificV8Snapshot: false
  # Changing a fuse breaks the signature, without which Apple silicon runs nothing.
  resetAdHocDarwinSignature: true

# scripts/package.ts makes the archive and the .deb from this folder, with tar and dpkg-deb.
linux:
  target: dir
  executableName: drawbridge
  category: Development

# Untested: written from Apple's and electron-builder's documentation, and never built.
mac:
  target: [dmg, zip]
  category: public.app-category.developer-tools
  hardenedRuntime: true
  entitlements: scripts/package/mac/entitlements.plist
  entitlementsInherit: scripts/package/mac/entitlements.plist
  extendInfo:
    # A menu-bar app: no Dock icon of its own accord.
    LSUIElement: true
    NSAppleEventsUsageDescription: Drawbridge controls another app only when you allow a client to.
