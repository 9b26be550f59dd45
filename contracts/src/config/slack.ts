import { z } from 'zod'
import { surfaceSettings } from './surface-settings.ts'
import { HeaderValue, HttpUrl, Text } from './values.ts'

export const SlackConfig = z.strictObject({
  type: z.literal('slack'),
  mode: z.enum(['socket', 'events']).default('socket'),
  botToken: HeaderValue,
  appToken: HeaderValue.optional().describe('For Socket Mode.'),
  signingSecret: Text.optional().describe('For the Events API.'),
  apiUrl: HttpUrl.optional(),
  ...surfaceSettings,
})
export type SlackConfig = z.infer<typeof SlackConfig>
