// What the gate decides on. A tool's plan is one of these actions, plus whatever its `run` needs.

/** Looks at or stops something that the client already has, such as its own job. */
export interface OwnAction {
  kind: 'own'
}

/**
 * Every kind of permission, with its action and the scopes of its grants. Each module in core/permissions
 * adds its own kind to this interface, so that no list of kinds is kept by hand.
 */
export interface PermissionKinds {
  own: { action: OwnAction; scope: never }
}

export type Action = PermissionKinds[keyof PermissionKinds]['action']
