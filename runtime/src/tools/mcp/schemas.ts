/** Gives each tool that a server lists a schema that can be compiled, and says what that leaves to the server. */
import { messageOf, type Tool } from '@turnkeep/contracts'
import type { AdaptedSchema, PublishedSchema } from '../../json-schema/adapt.ts'
import { runTask } from '../../pool/pool.ts'
import { ownerOfServer } from './messages.ts'

const DEADLINE_MS = 30_000
const MAX_TOOLS_NAMED = 5

/** In the order of `published`. Rejects with a sentence. */
export async function adaptServerSchemas(
  server: string,
  published: readonly PublishedSchema[],
): Promise<AdaptedSchema[]> {
  const json = JSON.stringify(published)
  try {
    return await runTask('adaptSchemas', json, {
      owner: ownerOfServer(server),
      deadlineMs: DEADLINE_MS,
      size: json.length,
    })
  } catch (error) {
    throw new Error(`The schemas of its tools could not be read, because ${messageOf(error)}.`)
  }
}

/** For operators. Null if every constraint is checked. */
export function describeUnchecked(tools: readonly Tool[]): string | null {
  const all = tools.flatMap(({ name, unchecked }) => (unchecked ? [`${name} (${unchecked.join('; ')})`] : []))
  const more = all.length > MAX_TOOLS_NAMED ? `, and ${all.length - MAX_TOOLS_NAMED} more tools` : ''
  if (all.length === 0) return null
  return `Only the server checks these parts of its tools’ schemas: ${all.slice(0, MAX_TOOLS_NAMED).join(', ')}${more}.`
}
