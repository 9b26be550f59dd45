/** The tools of the type `http`. Each call is one POST to a service. */
import {
  connectionNameOf,
  type HttpToolConfig,
  messageOf,
  SetupError,
  type Tool,
  ToolRefusal,
  type ToolResult,
} from '@turnkeep/contracts'
import { resultOfBody } from '../body.ts'
import { addCredential, throwIfCredentialRefused } from '../credentials.ts'
import { writeExactNumbers } from '../exact-numbers.ts'
import type { OpenSource } from '../source.ts'
import { compile } from '../validation.ts'
import { callHeaders, createSigner } from './headers.ts'
import { type HttpResponse, post } from './post.ts'

/**
 * The service may accept the request later. For a repeated idempotency key, 409 means that the first try still runs.
 */
const RETRYABLE_STATUSES = [408, 409, 425, 429]
/** Like a 4xx, these mean that the service did nothing. After any other 3xx or 5xx, it may have done something. */
const NO_EFFECT_STATUSES = [301, 307, 308, 501]

function toResult({ status, contentType, body, cut }: HttpResponse): ToolResult {
  const result = resultOfBody(body, contentType)
  if (cut) result.text = `[The service sent more than a result can hold. This is the start.]\n${result.text}`
  if (status === 202)
    return {
      text: `The service accepted the request (HTTP 202), and has yet to do it. ${result.text}`.trim(),
    }
  if (status < 300) return result
  const message = `The service answered HTTP ${status}. ${result.text}`.trim()
  if (RETRYABLE_STATUSES.includes(status)) throw new ToolRefusal(message, { retryable: true })
  if ((status >= 400 && status < 500) || NO_EFFECT_STATUSES.includes(status)) throw new ToolRefusal(message)
  throw new Error(message)
}

function httpTool(name: string, config: HttpToolConfig): Tool {
  const { url, headers, auth, secret, effect = 'unsafe', type: _, ...definition } = config
  const signer = secret === undefined ? undefined : createSigner(`tools.${name}`, secret)
  return {
    ...definition,
    name,
    effect,
    connection: connectionNameOf(name, auth),
    takesLongIntegers: true,
    finishesAfterCancel: effect !== 'read',
    async run(input, context) {
      const body = writeExactNumbers(JSON.stringify(input))
      const [address, sent] = [new URL(url), { ...headers, ...callHeaders(context, body, signer) }]
      if (auth && context.credential) addCredential(auth, context.credential, address, sent)
      const answer = await post(address, sent, body, context.signal)
      if (auth) throwIfCredentialRefused(answer.status, answer.challenge)
      return answer.status === 202 && context.callbackUrl ? 'pending' : toResult(answer)
    },
  }
}

export const openHttpTools: OpenSource = async ({ config }) => {
  const tools = Object.entries(config.tools).flatMap(([name, tool]) =>
    tool.type === 'http' ? [httpTool(name, tool)] : [],
  )
  for (const tool of tools) {
    try {
      compile(tool)
    } catch (error) {
      throw new SetupError(`tools.${tool.name}.input: This is no JSON Schema (${messageOf(error)}).`)
    }
  }
  return { tools: () => tools }
}
