import { z } from 'zod'
import { surfaceSettings } from './surface-settings.ts'
import { HeaderValue, HttpUrl } from './values.ts'

export const DiscordConfig = z.strictObject({
  type: z.literal('discord'),
  botToken: HeaderValue,
  apiUrl: HttpUrl.optional(),
  ...surfaceSettings,
})
export type DiscordConfig = z.infer<typeof DiscordConfig>
