/** A server's listed tools as the pipeline's. The config's word about a tool beats the server's. */

import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import type { CallToolRequest } from '@modelcontextprotocol/sdk/types.js'
import { suggest, type Tool, type ToolEffect } from '@turnkeep/contracts'
import { DEFAULT_TIMEOUT_MS } from '../execution.ts'
import { redact } from '../redaction.ts'
import { failureOf } from './failures.ts'
import type { Listed } from './listing.ts'
import { nameOf } from './names.ts'
import { type Answer, resultOf } from './results.ts'
import type { Setup } from './setup.ts'

export type Call = (
  params: CallToolRequest['params'],
  options: RequestOptions & { timeout: number },
) => Promise<Answer>

function claimedEffect({ annotations }: Listed): ToolEffect {
  if (annotations?.readOnlyHint) return 'read'
  return annotations?.idempotentHint ? 'idempotent' : 'unsafe'
}

function toolOf(setup: Setup, listed: Listed, name: string, call: Call): Tool {
  const { config, context, secrets } = setup
  const settings = { ...config.toolSettings[name], ...config.toolSettings[listed.name] }
  const effect = settings.effect ?? (config.trustAnnotations ? claimedEffect(listed) : 'unsafe')
  const timeout = settings.timeout ?? config.timeout ?? DEFAULT_TIMEOUT_MS
  return {
    ...settings,
    name,
    description: redact(listed.description ?? listed.title ?? '', secrets),
    input: listed.inputSchema ?? {},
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
      return resultOf(answer, secrets)
    },
  }
}

/** `problem` names the `toolSettings` that fit no tool: a misspelt `bind` guards nothing. */
export function toolsOf(
  setup: Setup,
  list: readonly Listed[],
  call: Call,
): { tools: Tool[]; problem: string | null } {
  const { disabledTools, toolSettings } = setup.config
  const own = list.map(({ name }) => name)
  const named = list.map((listed) => ({ listed, name: nameOf(setup.namespace, listed.name, own) }))
  const tools = named
    .filter(({ listed }) => listed.execution?.taskSupport !== 'required')
    .filter(({ listed, name }) => !disabledTools.includes(listed.name) && !disabledTools.includes(name))
    .map(({ listed, name }) => toolOf(setup, listed, name, call))
  const strays = Object.keys(toolSettings)
    .filter((key) => !named.some(({ listed, name }) => key === name || key === listed.name))
    .map((key) => `The server has no tool named "${key}". ${suggest(key, own)}`)
  return { tools, problem: strays.join(' ') || null }
}
