/** The task that turns a large MCP message into one with few values, so that the main thread can parse it. */
import { findJsonExcess } from '@turnkeep/contracts'
import { z } from 'zod'
import { errorResponse } from './failures.ts'
import { blocksOf, CallResponse, MAX_VALUES_IN_THREAD } from './results.ts'

const Response = z.object({ id: z.union([z.string(), z.number()]), result: z.looseObject({}) })

function parse(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}

/**
 * A result's structured content becomes the text that the model would get of it anyway. A response that still has too
 * many values becomes an error for its request. Any other such message throws.
 */
export function compactMcpMessage(json: string): string {
  const excess = findJsonExcess(json, MAX_VALUES_IN_THREAD)
  if (excess) throw new Error(`its JSON ${excess}`)
  const response = Response.safeParse(parse(json)).data
  const call =
    response?.result.structuredContent == null ? undefined : CallResponse.safeParse(response.result).data
  const compact = call
    ? JSON.stringify({
        jsonrpc: '2.0',
        id: response?.id,
        result: { content: blocksOf(call), isError: call.isError },
      })
    : json
  const remaining = findJsonExcess(compact)
  if (!remaining) return compact
  if (!response) throw new Error(`its JSON ${remaining}`)
  return errorResponse(response.id, `The server’s answer ${remaining}.`)
}
