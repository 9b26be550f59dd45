/** The settings that say where a cloud's models are, and how to sign in there. */
import { z } from 'zod'
import { Flag, HeaderValue, HttpUrl, Text } from './values.ts'

/** It becomes part of a host name or a path. */
const placeName = (example: string): z.ZodString =>
  z.string().regex(/^[a-z][a-z0-9-]*$/, `Write it as in ${example}`)

const useIdentity = Flag.optional().describe(
  'Whether to sign in as the machine when the config has no credentials. By default only at the cloud’s own addresses.',
)

/** The error of `JSON.parse` would quote the key. */
function parsedIfText(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value
  } catch {
    return value
  }
}

const GoogleCredentials = z.preprocess(
  parsedIfText,
  z
    .record(z.string(), z.unknown(), 'This must be the JSON that a credentials file holds, and not its path')
    .refine(({ type }) => typeof type === 'string', 'A credentials file has a "type", and this has none'),
)

export const azureSettings = {
  baseUrl: HttpUrl.describe('The resource’s endpoint.'),
  tenantId: z
    .string()
    .regex(/^[a-z0-9.-]+$/i, 'Write the directory’s id or its domain')
    .optional(),
  clientId: Text.optional(),
  clientSecret: Text.optional(),
  loginUrl: z
    .url({ protocol: /^https$/, error: 'This must be a URL that starts with https://' })
    .default('https://login.microsoftonline.com')
    .describe('Where the clientSecret is exchanged for a token.'),
  useIdentity,
}

export const vertexSettings = {
  project: z
    .string()
    .regex(/^[a-z0-9][a-z0-9.:-]*$/, 'Write the project’s id, not its name')
    .optional(),
  location: placeName('global, eu or us-east5').default('global'),
  credentials: GoogleCredentials.optional().describe('The JSON of a service account’s key or a federation.'),
  baseUrl: HttpUrl.optional().describe('In place of the location’s own address.'),
  useIdentity,
}

export const bedrockSettings = {
  region: placeName('us-east-1'),
  accessKeyId: HeaderValue.optional(),
  secretAccessKey: HeaderValue.optional(),
  sessionToken: HeaderValue.optional(),
  profile: Text.optional().describe('A profile in the AWS config files.'),
  baseUrl: HttpUrl.optional().describe('In place of the region’s own address.'),
  useIdentity,
}

/** A way to sign in: the settings that it needs, and those that it may have. */
interface SignIn {
  needs: string[]
  takes?: string[]
}

/** A check that a provider has at most one way to sign in, and all of it. Half of one must not mean the machine's identity. */
export function oneSignInOf(...ways: SignIn[]) {
  return (settings: Record<string, unknown>, context: z.RefinementCtx): void => {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [key], message })
    let chosen = settings.useIdentity ? 'useIdentity' : undefined
    for (const { needs, takes = [] } of ways) {
      const given = [...needs, ...takes].find((key) => settings[key] !== undefined && settings[key] !== '')
      const empty = needs.find((key) => settings[key] === '')
      if (!given && empty) refuse(empty, 'This is empty. Give it a value, or leave it out.')
      if (!given) continue
      if (chosen) refuse(given, `Give either this or ${chosen}, not both.`)
      for (const key of needs.filter((each) => !settings[each]))
        refuse(key, `This is required with ${given}.`)
      chosen = given
    }
  }
}
