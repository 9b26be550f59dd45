/**
 * Turns the tools that an MCP server lists into Turnkeep's tools. The config overrides what the server says of a tool.
 */

import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import type { CallToolRequest } from '@modelcontextprotocol/sdk/types.js'
import { mergeFlowSettings, suggest, type Tool, type ToolEffect } from '@turnkeep/contracts'
import type { AdaptedSchema } from '../../json-schema/adapt.ts'
import { asSchema } from '../../json-schema/references.ts'
import { DEFAULT_TIMEOUT_MS } from '../execution.ts'
import { redact, sensitiveFields } from '../redaction.ts'
import { failureOf } from './failures.ts'
import type { ListedTool } from './listing.ts'
import { resultOf } from './messages.ts'
import { nameOf } from './names.ts'
import { adaptServerSchemas } from './schemas.ts'
import type { ServerSetup } from './setup.ts'

export type CallTool = (
  params: CallToolRequest['params'],
  options: RequestOptions & { timeout: number },
) => Promise<unknown>

function annotatedEffect({ annotations }: ListedTool): ToolEffect {
  if (annotations?.readOnlyHint) return 'read'
  return annotations?.idempotentHint ? 'idempotent' : 'unsafe'
}

interface NamedTool {
  listed: ListedTool
  name: string
  settings: Partial<ServerSetup['config']['toolSettings'][string]>
}

function toolOf(
  setup: ServerSetup,
  { listed, name, settings }: NamedTool,
  { schema, unchecked }: AdaptedSchema,
  call: CallTool,
): Tool {
  const { config, context, secrets } = setup
  const effect = settings.effect ?? (config.trustAnnotations ? annotatedEffect(listed) : 'unsafe')
  const timeout = settings.timeout ?? config.timeout ?? DEFAULT_TIMEOUT_MS
  return {
    ...settings,
    ...mergeFlowSettings(config, settings),
    name,
    description: redact(listed.description ?? listed.title ?? '', secrets),
    input: schema,
    // The published schema may mark a field in a part that the adapted one leaves out.
    sensitive: sensitiveFields({ input: asSchema(listed.inputSchema), sensitive: settings.sensitive }),
    ...(unchecked.length > 0 && { unchecked: unchecked.map((text) => redact(text, secrets)) }),
    takesLongIntegers: true,
    effect,
    timeout: Math.max(timeout, config.maxTimeout ?? 0),
    finishesAfterCancel: effect !== 'read',
    async run(input, { signal, callbackUrl: _, ...facts }) {
      const params = { name: listed.name, arguments: input, _meta: { 'turnkeep/context': facts } }
      const onprogress = ({ progress }: { progress: number }): void =>
        context.log('debug', 'An MCP call made progress.', { tool: name, actionId: facts.actionId, progress })
      const answer = await call(params, { signal, timeout, onprogress, resetTimeoutOnProgress: true }).catch(
        (error: unknown) => Promise.reject(failureOf(error, secrets)),
      )
      return resultOf(answer, secrets, facts)
    },
  }
}

/**
 * `problem` names the `toolSettings` that match no tool. A `bind` under a misspelt name would silently guard nothing.
 */
export async function toolsOf(
  setup: ServerSetup,
  list: readonly ListedTool[],
  call: CallTool,
): Promise<{ tools: Tool[]; problem: string | null }> {
  const { disabledTools, toolSettings } = setup.config
  const serverNames = list.map(({ name }) => name)
  const named = list.map((listed): NamedTool => {
    const name = nameOf(setup.namespace, listed.name, serverNames)
    return { listed, name, settings: { ...toolSettings[name], ...toolSettings[listed.name] } }
  })
  const enabled = named
    .filter(({ listed }) => listed.execution?.taskSupport !== 'required')
    .filter(({ listed, name }) => !disabledTools.includes(listed.name) && !disabledTools.includes(name))
  const schemas = await adaptServerSchemas(
    setup.name,
    enabled.map(({ listed, settings }) => ({
      schema: listed.inputSchema ?? {},
      bound: Object.keys(settings.bind ?? {}),
    })),
  )
  const tools = schemas.flatMap((schema, index) =>
    enabled[index] ? [toolOf(setup, enabled[index], schema, call)] : [],
  )
  const unmatched = Object.keys(toolSettings)
    .filter((key) => !named.some(({ listed, name }) => key === name || key === listed.name))
    .map((key) => `The server has no tool named "${key}". ${suggest(key, serverNames)}`)
  return { tools, problem: unmatched.join(' ') || null }
}
