import { z } from 'zod'
import { byType, Duration, Headers, HeaderValue, HttpUrl, numeric } from './values.ts'

const calls = {
  timeout: Duration.prefault('2m').describe(
    'How long the model may send nothing before the call is retried.',
  ),
  retries: numeric(z.int().min(0).max(10)).default(3).describe('Further tries after a passing failure.'),
}

export const ProviderConfig = byType('provider', [
  z.strictObject({
    type: z.literal('openai-compatible'),
    baseUrl: HttpUrl.describe('The address before /chat/completions, which usually ends in /v1.'),
    apiKey: HeaderValue.optional(),
    headers: Headers,
    ...calls,
  }),
  z.strictObject({ type: z.literal('demo'), ...calls }),
])
export type ProviderConfig = z.infer<typeof ProviderConfig>
