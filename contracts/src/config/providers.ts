import { z } from 'zod'
import { suggest } from '../mistakes.ts'
import { Duration, HttpUrl, numeric, Text } from './values.ts'

const calls = {
  timeout: Duration.prefault('2m').describe(
    'How long the model may send nothing before the call is retried.',
  ),
  retries: numeric(z.int().min(0).max(10)).default(3).describe('Further tries after a passing failure.'),
}

const HeaderValue = Text.pipe(
  z
    .string()
    .trim()
    .regex(/^[\x20-\x7e]*$/, 'This goes into an HTTP header, so it must be one line of ASCII'),
)

const types = [
  z.strictObject({
    type: z.literal('openai-compatible'),
    baseUrl: HttpUrl.describe('The address before /chat/completions, which usually ends in /v1.'),
    apiKey: HeaderValue.optional(),
    headers: z.record(z.string().regex(/^[\w-]+$/), HeaderValue).default({}),
    ...calls,
  }),
  z.strictObject({ type: z.literal('demo'), ...calls }),
] as const

export const ProviderConfig = z.discriminatedUnion('type', types, {
  error: (issue) => {
    if (issue.code !== 'invalid_union') return undefined
    const given = z.object({ type: z.string() }).safeParse(issue.input).data?.type
    const choices = types.map((type) => type.shape.type.value)
    return `${given ? 'Unknown provider type.' : 'This is required.'} ${suggest(given ?? '', choices)}`
  },
})
export type ProviderConfig = z.infer<typeof ProviderConfig>
