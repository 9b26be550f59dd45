/** How a source of tools proves who is calling. */
import { z } from 'zod'
import { byType, Duration, HttpUrl, listed, Name, Text } from './values.ts'

const connectionSettings = {
  identity: z
    .enum(['person', 'shared'])
    .default('person')
    .describe('Whether each person connects their own account, or an admin one for the workspace.'),
  name: Name.optional().describe(
    'Sources with the same name here share one connection. By default the source’s own.',
  ),
  waitFor: Duration.prefault('1h').describe('How long a turn waits for someone to connect, or to consent.'),
}

const clientSettings = {
  clientSecret: Text.optional(),
  clientAuth: z
    .enum(['basic', 'post'])
    .optional()
    .describe('How the secret is sent, if the server does not say.'),
  privateKey: Text.optional().describe('A PKCS #8 key in PEM, to sign assertions with in place of a secret.'),
  issuer: HttpUrl.optional().describe('The authorisation server. An MCP server names its own.'),
  tokenUrl: HttpUrl.optional().describe('For a server that publishes no metadata.'),
  scopes: listed(Text).optional().describe('By default those that an MCP server asks for.'),
  parameters: z
    .record(z.string(), Text)
    .default({})
    .describe('More parameters for the request, such as `audience`.'),
}

export const SourceAuth = byType('auth', [
  z.strictObject({
    type: z.literal('token'),
    ...connectionSettings,
    header: z
      .string()
      .regex(/^[\w-]+$/, 'This is no header’s name')
      .optional()
      .describe('By default `Authorization`.'),
    scheme: z
      .string()
      .regex(/^\w*$/, 'Write one word')
      .optional()
      .describe('Goes before the token. In `Authorization` it is `Bearer` by default.'),
    query: z.string().min(1).optional().describe('A query parameter for the token, in place of a header.'),
    env: z
      .string()
      .regex(/^[A-Za-z_]\w*$/, 'This is no variable’s name')
      .optional()
      .describe('For an MCP server that Turnkeep starts: the variable in which it gets the token.'),
    help: Text.optional().describe('Tells people where they get a token.'),
  }),
  z.strictObject({
    type: z.literal('oauth'),
    ...connectionSettings,
    clientId: Text.optional().describe('Without it, Turnkeep registers itself.'),
    authorizeUrl: HttpUrl.optional().describe('With `tokenUrl`, for a server that publishes no metadata.'),
    ...clientSettings,
  }),
  z.strictObject({
    type: z.literal('client-credentials'),
    identity: z.literal('shared', 'Client credentials are always shared').default('shared'),
    name: connectionSettings.name,
    clientId: Text,
    ...clientSettings,
  }),
])
export type SourceAuth = z.infer<typeof SourceAuth>
export type OAuthSettings = Exclude<SourceAuth, { type: 'token' }>
