/** The task that turns a large MCP message into one with few values, so that the main thread can parse it. */
import { findJsonExcess } from '@turnkeep/contracts'
import { z } from 'zod'
import { parseExactly } from '../exact-numbers.ts'
import { errorResponse } from './failures.ts'
import { blocksOf, CallResponse, MAX_VALUES_IN_THREAD } from './results.ts'

const Response = z.object({ id: z.union([z.string(), z.number()]), result: z.looseObject({}) })

/**
 * Replaces a result's structured content with the text that the model would get of it anyway, in which each number has
 * the digits that the server wrote. Any other message stays as it is. `id` is that of a response.
 */
export function withStructuredContentAsText(json: string): {
  json: string
  id?: string | number | undefined
} {
  try {
    const { id, result } = Response.parse(parseExactly(json))
    const call = result.structuredContent == null ? undefined : CallResponse.safeParse(result).data
    if (!call) return { json, id }
    return {
      json: JSON.stringify({
        jsonrpc: '2.0',
        id,
        result: { content: blocksOf(call), isError: call.isError },
      }),
      id,
    }
  } catch {
    return { json }
  }
}

/** A response that still has too many values becomes an error for its request. Any other such message throws. */
export function compactMcpMessage(json: string): string {
  const excess = findJsonExcess(json, MAX_VALUES_IN_THREAD)
  if (excess) throw new Error(`its JSON ${excess}`)
  const { json: compact, id } = withStructuredContentAsText(json)
  const remaining = findJsonExcess(compact)
  if (!remaining) return compact
  if (id === undefined) throw new Error(`its JSON ${remaining}`)
  return errorResponse(id, `The server’s answer ${remaining}.`)
}
