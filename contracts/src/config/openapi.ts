import { z } from 'zod'
import { SourceAuth } from './auth.ts'
import { Headers, HttpUrl } from './values.ts'

export const OpenApiConfig = z
  .strictObject({
    spec: z.string().min(1).describe('An OpenAPI document: a file from the config’s folder, or a URL.'),
    baseUrl: HttpUrl.optional().describe('By default the document’s first server.'),
    auth: SourceAuth.optional(),
    headers: Headers,
  })
  .refine(({ auth, baseUrl }) => !auth || baseUrl, {
    path: ['baseUrl'],
    error: 'With auth this is required, so that the document does not decide where credentials go.',
  })
export type OpenApiConfig = z.infer<typeof OpenApiConfig>
