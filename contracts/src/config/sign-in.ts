import { z } from 'zod'
import { type Mistake, suggest } from '../mistakes.ts'
import { DEFAULT_WORKSPACE } from './agents.ts'
import { Duration, HttpUrl, listed, Name, Text } from './values.ts'

/** From the most rights to the fewest. */
export const SIGN_IN_ROLES = ['admin', 'operator', 'viewer', 'user'] as const
export type SignInRole = (typeof SIGN_IN_ROLES)[number]

/** Matches a person if each claim named in the rule has one of the rule's values. Values may contain wildcards. */
const ClaimRule = z
  .record(z.string(), listed(z.union([Text, z.boolean().transform(String)])))
  .refine((rule) => Object.keys(rule).length > 0, 'Name a claim, such as { groups: support }')

const Issuer = HttpUrl.refine(
  (url) => /^(https:|http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$))/i.test(url),
  'This must be https://, unless the provider is on this machine',
)

const ANY_TENANT = /^https:\/\/login\.microsoftonline\.com\/(common|organizations)\b/i

const OidcConfig = z.strictObject({
  issuer: Issuer,
  clientId: Text,
  clientSecret: Text.optional(),
  clientAuth: z.enum(['post', 'basic']).default('post').describe('How the secret is sent.'),
  label: Text.optional().describe('What the sign-in page calls the provider. By default its host.'),
  scopes: listed(z.string()).default(['email', 'profile']).describe('Beside `openid`.'),
  userClaim: z.string().default('sub').describe('It names the person, so nobody may be able to choose it.'),
  roles: z
    .partialRecord(z.enum(SIGN_IN_ROLES), listed(ClaimRule))
    .refine((roles) => Object.keys(roles).length > 0, 'Give a role, such as operator: { groups: support }')
    .describe('Whoever fits no rule is refused.'),
  workspace: Name.optional().describe('By default that of the first agent.'),
  userAgents: listed(Name).optional().describe('What the role `user` reaches. By default the first agent.'),
  sessionLife: Duration.prefault('12h'),
})
export type OidcConfig = z.infer<typeof OidcConfig>

export const SignInConfig = z.strictObject({
  sessionLife: Duration.prefault('7d').describe('How long a browser stays signed in with a link or a token.'),
  oidc: OidcConfig.optional(),
})

interface Sections {
  signIn: z.infer<typeof SignInConfig>
  publicUrl?: string | undefined
  consoleUrl?: string | undefined
  agents: Record<string, { workspace: string }>
}

/** The workspace of the people who sign in through OIDC, and that workspace's agents. */
export function oidcWorkspaceAndAgents(
  { agents }: Pick<Sections, 'agents'>,
  oidc: OidcConfig,
): { workspace: string; agents: string[] } {
  const workspace = oidc.workspace ?? Object.values(agents)[0]?.workspace ?? DEFAULT_WORKSPACE
  return { workspace, agents: Object.keys(agents).filter((name) => agents[name]?.workspace === workspace) }
}

export function* checkSignIn(sections: Sections): Generator<Mistake> {
  const { oidc } = sections.signIn
  if (!oidc) return
  const path = ['signIn', 'oidc']
  if ((sections.consoleUrl ?? sections.publicUrl) === undefined)
    yield { path, message: 'Set publicUrl too, as the provider sends people back to it.' }
  const rules = Object.values(oidc.roles).flat()
  if (
    ANY_TENANT.test(oidc.issuer) &&
    rules.some((rule) => !['tid', 'email', 'iss'].some((name) => name in rule))
  ) {
    const message =
      'Any Entra tenant can sign in here, and give its people any role: put your tenant’s id in the issuer, or name tid in each rule.'
    yield { path: [...path, 'issuer'], message }
  }
  const { agents } = oidcWorkspaceAndAgents(sections, oidc)
  if (agents.length === 0) yield { path: [...path, 'workspace'], message: 'No agent is in this workspace.' }
  for (const name of oidc.userAgents ?? []) {
    if (!agents.includes(name))
      yield {
        path: [...path, 'userAgents'],
        message: `The workspace has no agent ${name}. ${suggest(name, agents)}`,
      }
  }
}
