import { z } from 'zod'
import { Fact, ToolEffect } from '../tool.ts'
import { SourceAuth } from './auth.ts'
import { byType, Duration, Flag, Headers, HttpUrl, listed, Text } from './values.ts'

/** For one tool, or for all the tools of an MCP server, an OpenAPI document or an executor. */
export const flowSettings = {
  outside: Flag.optional().describe('Results are outside text, which strangers can write.'),
  outbound: Flag.optional().describe('A call can send data to a place that the model chooses.'),
  private: Flag.optional().describe('With false, results do not count as private data.'),
}

/** What the config can say about a tool from any source. */
export const toolSettings = {
  effect: ToolEffect.optional(),
  timeout: Duration.optional().describe('For one try.'),
  bind: z
    .record(z.string(), Fact)
    .optional()
    .describe('Arguments that Turnkeep fills in, hidden from the model.'),
  sensitive: listed(z.string())
    .optional()
    .describe('Fields of the input or the result whose values are masked.'),
  ...flowSettings,
}

export const HttpToolConfig = z.strictObject({
  type: z.literal('http'),
  url: HttpUrl.describe('A `{name}` in its path or query is filled with that argument.'),
  method: z
    .preprocess(
      (value) => (typeof value === 'string' ? value.toUpperCase() : value),
      z.enum(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']),
    )
    .default('POST'),
  query: listed(z.string()).default([]).describe('Arguments that go into the query, and not the body.'),
  description: Text.default(''),
  input: z
    .looseObject({ type: z.literal('object', 'A tool’s input is an object').default('object') })
    .prefault({})
    .describe('A JSON Schema.'),
  headers: Headers,
  auth: SourceAuth.optional(),
  secret: Text.pipe(z.string().min(16, 'A signing secret needs 16 characters or more')).optional(),
  callbackTimeout: Duration.prefault('1h').describe('How long to wait for the result after a 202.'),
  ...toolSettings,
})
export type HttpToolConfig = z.infer<typeof HttpToolConfig>

const ModuleToolConfig = z.strictObject({
  type: z.literal('module'),
  path: z.string().describe('A TypeScript or JavaScript file, from the config’s folder.'),
  export: z.string().optional().describe('By default the export with the tool’s name, else the default one.'),
  ...toolSettings,
})

/** A tool that the application gives to `startTurnkeep`. */
export const CodeToolConfig = z.strictObject({ type: z.literal('code'), ...toolSettings })
export type CodeToolConfig = z.infer<typeof CodeToolConfig>

/** What the config says of an executor's own tools beats what the executor says. */
export const ExecutorConfig = z.strictObject(flowSettings)

export const ToolConfig = byType('tool', [HttpToolConfig, ModuleToolConfig, CodeToolConfig])
export type ToolConfig = z.infer<typeof ToolConfig>
