import { z } from 'zod'

export const Role = z.enum(['admin', 'operator', 'viewer', 'app', 'user', 'executor'])
export type Role = z.infer<typeof Role>

/** The person or named service on whose behalf a turn runs, with the role that it had when it asked. */
export const Principal = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('person'),
    personId: z.uuid(),
    issuer: z.string(),
    user: z.string(),
    role: Role,
    displayName: z.string().optional().describe('As they call themselves, so it proves nothing.'),
    groups: z.array(z.string()).optional().describe('Those of their issuer’s groups that the config names.'),
  }),
  z.object({ kind: z.literal('service'), name: z.string(), role: Role }),
])
export type Principal = z.infer<typeof Principal>

/** Who may see a conversation and all that derives from it. One string, so that SQL can compare it. */
export const Audience = z.union([
  z.literal('workspace'),
  z.templateLiteral(['person:', z.string()]),
  z.templateLiteral(['channel:', z.string()]),
])
export type Audience = z.infer<typeof Audience>

export function privateTo(personId: string): Audience {
  return `person:${personId}`
}

export function isPrivate(audience: Audience): boolean {
  return audience.startsWith('person:')
}

/** Names a principal whatever its role: `person:ID` or `service:NAME`. */
export function principalId(principal: Principal): string {
  return principal.kind === 'person' ? `person:${principal.personId}` : `service:${principal.name}`
}

export function isOperator(role: Role): boolean {
  return role === 'admin' || role === 'operator'
}

/** Only a turn's own principal or an operator may stop it. */
export function mayControl(actor: Principal, owner: Principal): boolean {
  return isOperator(actor.role) || principalId(actor) === principalId(owner)
}

/** The words by which a rule can name this principal, other than its role. */
export function namesOf(principal: Principal): string[] {
  if (principal.kind !== 'person') return [principalId(principal)]
  const { issuer, user, groups = [] } = principal
  return [
    principalId(principal),
    `user:${issuer}/${user}`,
    ...groups.map((group) => `group:${issuer}/${group}`),
  ]
}

export function isAmong(principal: Principal, named: readonly string[]): boolean {
  return [principal.role, ...namesOf(principal)].some((name) => named.includes(name))
}

/** A principal for people to read. */
export function describePrincipal(principal: Principal): string {
  if (principal.kind !== 'person') return principal.name
  return principal.displayName ? `${principal.displayName} (${principal.user})` : principal.user
}
