// What a sandbox may reach, as plain data.

export interface Folder {
  /** A real path. */
  path: string
  access: 'read' | 'write'
  /** Patterns of files to hide, such as `.env`. */
  hide: Hide
}

/** A file or folder of Drawbridge's choosing, shown inside at a neutral path. */
export interface Mount {
  source: string
  target: string
  access: 'read' | 'write'
}

/**
 * `open` shares the machine's network. Under `hosts`, each connection passes the proxy and is decided.
 * `off` leaves the sandbox a loopback of its own and nothing else.
 */
export type NetworkMode = 'open' | 'hosts' | 'off'

export interface Confinement {
  folders: readonly Folder[]
  /** `true` means `open`. */
  network: NetworkMode | true
  /** Under `hosts` on Linux, keeps the ports that it listens on from being opened on the machine's loopback too. */
  privatePorts?: boolean
  /** Under `hosts` on Linux, the only ports of the machine's loopback that it sees, and so can ask for. */
  machinePorts?: readonly number[]
  /** Under `hosts` on Linux, leads its loopback to the ports of its owner's other sandboxes, private ones too. */
  seesOwnersPorts?: boolean
  /** Under `hosts`, the port of its loopback that its proxy variables name. On macOS the network chooses it. */
  proxyPort?: number
  /** Applied last, over caches and hidden files. Their targets are made. */
  mounts?: readonly Mount[]
  /** Makes /tmp a file system in memory, so that a socket there has no path outside. Linux only. */
  privateTmp?: boolean
  /**
   * Leaves out what the owner's sandboxes share: caches, toolchains, the global git config, credentials, the
   * variables of `allowlist.env` and the way to the git broker. Linux only.
   */
  bare?: boolean
  /** The sandbox is not kept warm after its command. Give it a mount that no other sandbox has. */
  endsWithCommand?: boolean
  /** Protected files that one command may change. The `id` keeps every other command out of its sandbox. */
  changeable?: { id: string; files: readonly string[] }
}

/** What a path is to an agent, whatever the allowlist says of its folder. */
export type Nature =
  | 'plain'
  /** Drawbridge's own files. */
  | 'own'
  /** Matches a folder's `hide` patterns, or is a credential store inside an allowed folder. */
  | 'hidden'
  /** A credential store outside the allowed folders. */
  | 'credentials'
  /** Git hooks, shell profiles, clients' project configs, editor tasks. */
  | 'executes-later'

/** The one account of the file system that the sandbox, the gate and the file tools share. */
export interface Places {
  /** Every owner's /tmp lies among Drawbridge's own files, and only `ownTmp` is an exception. */
  natureOf(realPath: string, folders: readonly Folder[], ownTmp?: string): Nature
  /** The same for a path that is only read, to which what executes later is plain. It is much quicker. */
  natureToReader(realPath: string, folders: readonly Folder[], ownTmp?: string): Nature
  /** Whether the path is a part of Drawbridge's program. */
  isOfApp(realPath: string): boolean
  /** Where a path that `owner`'s confined shell sees really is: on Linux, its /tmp is its own. */
  hostPathOf(path: string, owner: string, folders: readonly Folder[]): string
  /** macOS has two real paths for most files. This gives the one by which an allowed folder holds it, if any. */
  spelledAsAllowed(realPath: string, folders: readonly Folder[]): string
  /** The real folder behind `owner`'s /tmp. */
  tmpOf(owner: string): string
  /** What a confined command calls that folder: /tmp on Linux, and its real path on macOS, which has no mounts. */
  tmpInside(ownTmp: string): string
  /** Deletes `owner`'s /tmp and caches. Stop its processes first. */
  forget(owner: string): Promise<void>
}

/** Patterns that are weighed apart from all others, so that a negation elsewhere cannot undo them. */
export interface HideList {
  patterns: readonly string[]
  /** For the patterns of a folder further up, the path from that folder down to this one. */
  prefix?: string
  /** The patterns are read as version 1 read them. */
  isReleased?: boolean
}

/** The strings, in their order, are the folder's own list. A path is hidden if any list hides it. */
export type Hide = readonly (string | HideList)[]
