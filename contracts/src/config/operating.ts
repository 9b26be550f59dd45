import { z } from 'zod'
import { Headers, HeaderValue, HttpUrl, listed, numeric } from './values.ts'

export const MetricsConfig = z.strictObject({
  token: HeaderValue.pipe(z.string().min(16, 'Use 16 characters or more'))
    .optional()
    .describe('It opens /metrics, and nothing else.'),
})

export const TracingConfig = z.strictObject({
  url: HttpUrl.describe('An OTLP collector over HTTP, such as http://127.0.0.1:4318.'),
  headers: Headers,
  sample: numeric(z.number().min(0).max(1)).default(1).describe('The share of turns that are traced.'),
  serviceName: z.string().min(1).default('turnkeep'),
})
export type TracingConfig = z.infer<typeof TracingConfig>

export const TrustedProxies = listed(
  z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'Write an address or a range, such as 10.0.0.0/8'),
)
  .default([])
  .describe('Addresses and ranges whose X-Forwarded- headers are believed.')
