/** A server's resources and prompts, as tools. So policy, approvals and limits apply to them as to any other. */
import type { ClientRequest } from '@modelcontextprotocol/sdk/types.js'
import type { ToolInput } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Contents, ListedTool } from './listing.ts'

export interface FeatureTool extends ListedTool {
  requestOf(input: ToolInput): ClientRequest
  /** Rewrites the server's answer as that of a tool. */
  asCallResponse(answer: unknown): unknown
}

const objectOf = (properties: object, ...required: string[]): object => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
})

const cursor = { type: 'string', description: 'The nextCursor of the page before.' }
const pageOf = (input: ToolInput): { cursor?: string } =>
  input.cursor ? { cursor: String(input.cursor) } : {}
const asJson = (answer: unknown): unknown => ({ content: [{ type: 'text', text: JSON.stringify(answer) }] })

const Read = z.object({ contents: z.array(z.unknown()) })
const Prompt = z.object({ messages: z.array(z.object({ role: z.string(), content: z.unknown() })) })

const resourceTools: FeatureTool[] = [
  {
    name: 'resources_list',
    description: 'Lists this server’s resources: documents and data that can be read by their URI.',
    inputSchema: objectOf({
      templates: { type: 'boolean', description: 'List the patterns of further URIs instead.' },
      cursor,
    }),
    requestOf: (input) => ({
      method: input.templates ? 'resources/templates/list' : 'resources/list',
      params: pageOf(input),
    }),
    asCallResponse: asJson,
  },
  {
    name: 'resources_read',
    description: 'Reads one of this server’s resources.',
    inputSchema: objectOf({ uri: { type: 'string' } }, 'uri'),
    requestOf: ({ uri }) => ({ method: 'resources/read', params: { uri: String(uri) } }),
    asCallResponse: (answer) => ({
      content: Read.safeParse(answer).data?.contents.map((resource) => ({ type: 'resource', resource })) ?? [
        answer,
      ],
    }),
  },
]

const promptTools: FeatureTool[] = [
  {
    name: 'prompts_list',
    description: 'Lists this server’s prompts, which are instructions for common tasks, and their arguments.',
    inputSchema: objectOf({ cursor }),
    requestOf: (input) => ({ method: 'prompts/list', params: pageOf(input) }),
    asCallResponse: asJson,
  },
  {
    name: 'prompts_get',
    description: 'Gives the text of one of this server’s prompts.',
    inputSchema: objectOf(
      { name: { type: 'string' }, arguments: { type: 'object', additionalProperties: { type: 'string' } } },
      'name',
    ),
    requestOf: ({ name, arguments: given }) => ({
      method: 'prompts/get',
      params: { name: String(name), arguments: Object(given) },
    }),
    asCallResponse: (answer) => ({
      content: Prompt.safeParse(answer).data?.messages.flatMap(({ role, content }) => [
        { type: 'text', text: `[${role}]` },
        content,
      ]) ?? [answer],
    }),
  },
]

/** A tool of the server's own keeps its name, and hides one of these. */
export function featureToolsOf({ tools, hasResources, hasPrompts }: Contents): FeatureTool[] {
  return [...(hasResources ? resourceTools : []), ...(hasPrompts ? promptTools : [])].filter(
    ({ name }) => !tools.some((tool) => tool.name.replace(/\W/g, '_') === name),
  )
}
