export type AuditState = Record<never, never>
export type AuditTopics = Record<never, never>
export const auditCommands = {}
