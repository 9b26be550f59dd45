/** A REST API, whose OpenAPI document gives its tools. */
import { z } from 'zod'
import type { Mistake } from '../mistakes.ts'
import { SourceAuth } from './auth.ts'
import { flowSettings, toolSettings } from './tools.ts'
import { Duration, Headers, HttpUrl, listed, Text } from './values.ts'

export const isSpecUrl = (spec: string): boolean => /^https?:\/\//i.test(spec)

const OperationFilter = z.strictObject({
  tags: listed(Text).default([]),
  operations: listed(Text).default([]).describe('Operation ids or tools’ names, with `*` and `?`.'),
})
export type OperationFilter = z.infer<typeof OperationFilter>

export const OpenApiConfig = z
  .strictObject({
    spec: z
      .string()
      .min(1)
      .refine((spec) => !isSpecUrl(spec) || URL.canParse(spec), 'This is no valid URL')
      .describe('An OpenAPI document: a file from the config’s folder, or a URL.'),
    baseUrl: HttpUrl.optional().describe('By default the document’s first server.'),
    auth: SourceAuth.optional(),
    headers: Headers,
    include: OperationFilter.optional().describe('Only the operations with one of these tags or names.'),
    exclude: OperationFilter.optional().describe(
      'Leaves out the operations with one of these tags or names.',
    ),
    timeout: Duration.optional().describe('For one try of a call.'),
    ...flowSettings,
    toolSettings: z
      .record(z.string(), z.strictObject({ description: Text.optional(), ...toolSettings }))
      .default({})
      .describe('By operation id, or by the tool’s name.'),
  })
  .refine(({ auth, baseUrl }) => !auth || baseUrl, {
    path: ['baseUrl'],
    error: 'With auth this is required, so that the document does not decide where credentials go.',
  })
export type OpenApiConfig = z.infer<typeof OpenApiConfig>

export function checkOpenApi({ openapi, mcpServers }: Record<'openapi' | 'mcpServers', object>): Mistake[] {
  const message = 'An MCP server has this name too, so no rule could tell their tools apart. Rename one.'
  return Object.keys(openapi)
    .filter((name) => Object.hasOwn(mcpServers, name))
    .map((name) => ({ path: ['openapi', name], message }))
}
