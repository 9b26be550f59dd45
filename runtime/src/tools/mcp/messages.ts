/**
 * Every message from a server passes here before the SDK parses it on the main thread. A large one is first made
 * cheap to parse, in the pool. One with a number that the SDK would round gets its structured content as text.
 */
import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { messageOf, type ToolResult } from '@turnkeep/contracts'
import { runTask } from '../../pool/pool.ts'
import type { TaskOwner } from '../../pool/shares.ts'
import { withStructuredContentAsText } from './compact-message.ts'

export const MAX_SMALL_MESSAGE_CHARS = 100_000
const MAY_HOLD_LONG_NUMBER = /[\d.]{16}|\d[eE][+-]?\d{3}/
const DEADLINE_MS = 30_000

/** Whose call a message answers is not known before it is parsed, so each server has a share of the pool of its own. */
export function ownerOfServer(server: string): TaskOwner {
  return { workspace: `mcp:${server}`, principal: { kind: 'service', name: server, role: 'app' } }
}

/** The message's JSON as the SDK may read it. Rejects with a sentence if it cannot be read at all. */
export async function screenMessage(server: string, json: string): Promise<string> {
  if (json.length <= MAX_SMALL_MESSAGE_CHARS)
    return MAY_HOLD_LONG_NUMBER.test(json) ? withStructuredContentAsText(json).json : json
  const owner = ownerOfServer(server)
  try {
    return await runTask('compactMcpMessage', json, { owner, deadlineMs: DEADLINE_MS })
  } catch (error) {
    throw new Error(`A message from the server could not be read, because ${messageOf(error)}.`)
  }
}

/** Rejects if the answer to a call does not show what the tool did. */
export async function resultOf(
  answer: unknown,
  secrets: readonly string[],
  owner: TaskOwner,
): Promise<ToolResult> {
  // The SDK has just parsed the answer, so other work gets the event loop before the next pass over it.
  await setImmediate()
  const json = JSON.stringify(answer)
  // Copying a large answer to a thread is one more pass.
  if (json.length > MAX_SMALL_MESSAGE_CHARS) await sleep(1)
  const options = { owner, deadlineMs: DEADLINE_MS, size: json.length }
  const result = await runTask('readMcpResult', { json, secrets }, options).catch(
    (error: unknown) => `The server’s answer could not be read, because ${messageOf(error)}.`,
  )
  if (typeof result === 'string') throw new Error(result)
  return result
}
