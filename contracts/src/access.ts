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
    serviceToken: z
      .string()
      .optional()
      .describe('The name of the service with whose token they signed in to the console.'),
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

/** `service:NAME`, for a service and for a person who signed in to the console with that service's token. */
function serviceIdOf(principal: Principal): string | undefined {
  const name = principal.kind === 'service' ? principal.name : principal.serviceToken
  return name === undefined ? undefined : `service:${name}`
}

/** Whether `actor` is `owner`, or signed in to the console with the token of the service `owner`. */
export function actsAs(actor: Principal, owner: Principal): boolean {
  return [principalId(actor), serviceIdOf(actor)].includes(principalId(owner))
}

/** Whether the two could be one party: the same principal, or holders of the same service's token. */
export function isSameParty(a: Principal, b: Principal): boolean {
  return (
    principalId(a) === principalId(b) || (serviceIdOf(a) !== undefined && serviceIdOf(a) === serviceIdOf(b))
  )
}

/** Only a turn's own principal or an operator may stop it. */
export function mayControl(actor: Principal, owner: Principal): boolean {
  return isOperator(actor.role) || actsAs(actor, owner)
}

/** The words by which a rule can name this principal, other than its role. */
export function namesOf(principal: Principal): string[] {
  if (principal.kind !== 'person') return [principalId(principal)]
  const { issuer, user, groups = [], serviceToken } = principal
  return [
    principalId(principal),
    `user:${issuer}/${user}`,
    ...groups.map((group) => `group:${issuer}/${group}`),
    ...(serviceToken === undefined ? [] : [`service:${serviceToken}`]),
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
