/**
 * Reads all pages of a server's list of tools. A malformed tool is skipped, where the SDK would reject the whole list.
 */
import type { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js'
import { findOfferExcess } from '@turnkeep/contracts'
import { z } from 'zod'
import { redact } from '../redaction.ts'
import type { ServerSetup } from './setup.ts'

const MAX_PAGES = 1000
const MAX_TOOLS = 2000

const ListedTool = z.object({
  name: z.string().min(1),
  title: z.string().nullish(),
  description: z.string().nullish(),
  inputSchema: z.unknown().optional(),
  annotations: z
    .object({ readOnlyHint: z.boolean().nullish(), idempotentHint: z.boolean().nullish() })
    .nullish()
    .catch(null),
  execution: z.object({ taskSupport: z.string().nullish() }).nullish(),
})
export type ListedTool = z.infer<typeof ListedTool>

const Page = z.object({
  tools: z.array(z.unknown()).default([]),
  nextCursor: z.string().nullish(),
})

/** Sorted by name, because a server's own order may vary and would spoil the provider's prompt cache. */
async function listTools(client: Client, timeout: number): Promise<ListedTool[]> {
  const byName = new Map<string, ListedTool>()
  let listed = 0
  let params: { cursor?: string } = {}
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page: z.infer<typeof Page> = await client
      .request({ method: 'tools/list', params }, Page, { timeout })
      .catch((error: unknown) => {
        if (error instanceof McpError && error.code === ErrorCode.MethodNotFound) return { tools: [] }
        throw error
      })
    listed += page.tools.length
    if (listed > MAX_TOOLS) throw new Error(`It lists more than ${MAX_TOOLS} tools.`)
    for (const { data: tool } of page.tools.map((each) => ListedTool.safeParse(each)))
      if (tool) byName.set(tool.name, tool)
    const excess = findOfferExcess(JSON.stringify([...byName.values()]))
    if (excess) throw new Error(`Its list of tools ${excess}.`)
    if (!page.nextCursor) return [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1))
    params = { cursor: page.nextCursor }
  }
  throw new Error(`Its list of tools has not ended after ${MAX_PAGES} pages.`)
}

/** All that a session says of itself. */
export interface Contents {
  tools: ListedTool[]
  instructions: string | undefined
  hasResources: boolean
  hasPrompts: boolean
}

export async function readContents(
  client: Client,
  { config }: ServerSetup,
  token: string | undefined,
): Promise<Contents> {
  const { resources, prompts } = client.getServerCapabilities() ?? {}
  const contents = {
    tools: await listTools(client, config.connectTimeout),
    instructions: client.getInstructions(),
    hasResources: resources !== undefined,
    hasPrompts: prompts !== undefined,
  }
  if (token === undefined) return contents
  // All of this goes to a model, and a server may quote its token anywhere in it.
  const secrets = [token]
  return JSON.parse(
    JSON.stringify(contents, (_, value) => (typeof value === 'string' ? redact(value, secrets) : value)),
  )
}
