/** The operations of an executor: a process that offers tools and runs their calls. It is named after its token. */
import { z } from 'zod'
import { Audience, Principal } from '../access.ts'
import { Name } from '../config/values.ts'
import { ParsedJson } from '../json.ts'
import { MemoryAudience } from '../memory.ts'
import { ToolEffect, ToolInput, ToolName } from '../tool.ts'
import { inWorkspace, listOf, type Operation, staff } from './operation.ts'

/** The built-in tools that an agent's `executor` runs. */
export const MACHINE_TOOLS: readonly string[] = [
  'file_read',
  'file_write',
  'file_edit',
  'file_list',
  'file_search',
  'shell',
]

/** A copy that has not called `take` for this long counts as gone, and the calls that it began as lost. */
export const EXECUTOR_SILENCE_MS = 15_000
/** How many unfinished calls one copy of an executor may have. */
export const MAX_CLAIMED_CALLS = 256

export const OfferedTool = z.strictObject({
  name: ToolName,
  description: z.string().max(4000).default(''),
  input: z
    .record(z.string(), ParsedJson)
    .refine(({ type }) => type === 'object', 'A tool’s input is an object')
    .describe('A JSON Schema.'),
  effect: ToolEffect.default('unsafe'),
  timeout: z.int().min(1).max(86_400_000).default(120_000).describe('Milliseconds for one try.'),
  sensitive: z.array(z.string()).default([]),
  outside: z.boolean().optional().describe('Its results are outside text.'),
  outbound: z.boolean().optional().describe('It can send data to a place that the model chooses.'),
  private: z.boolean().optional().describe('With false, its results do not count as private data.'),
})
export type OfferedTool = z.infer<typeof OfferedTool>

/** One try of an action. */
export const ExecutorCall = z.object({
  id: z.uuid(),
  tool: z.string(),
  input: ToolInput,
  context: z.object({
    actionId: z.uuid(),
    turnId: z.uuid(),
    conversationId: z.uuid(),
    workspace: Name,
    agent: Name,
    audience: Audience,
    scope: MemoryAudience.optional().describe('Who shares its files. A 0.1.0 server leaves it out.'),
    surface: z.string(),
    principal: Principal,
    approver: Principal.nullable(),
  }),
})
export type ExecutorCall = z.infer<typeof ExecutorCall>

export const ExecutorOutcome = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('answered'),
    text: z.string(),
    isError: z.boolean().optional(),
    files: z
      .array(
        z.strictObject({
          name: z.string().max(255),
          mediaType: z.string().regex(/^[\w.+-]+\/[\w.+-]+$/),
          data: z.base64(),
        }),
      )
      .optional(),
  }),
  z.strictObject({ kind: z.literal('refused'), reason: z.string(), retryable: z.boolean().optional() }),
  z.strictObject({ kind: z.literal('broke'), reason: z.string() }),
])
export type ExecutorOutcome = z.infer<typeof ExecutorOutcome>

export const Executor = z.object({
  name: z.string(),
  workspace: z.string(),
  connected: z.boolean(),
  copies: z.int().describe('How many processes are connected as this executor.'),
  tools: z.array(z.string()),
  differingTools: z
    .array(z.string())
    .describe('Those that not every connected copy offers in the same form.'),
  seenAt: z.iso.datetime(),
})
export type Executor = z.infer<typeof Executor>

const instance = z.uuid().describe('Chosen by the process as it starts.')
const ofExecutor = { method: 'POST', roles: ['executor'] } as const

export const executorOperations = {
  'executors.list': {
    summary: 'List the executors that have offered tools',
    method: 'GET',
    path: '/executors',
    roles: staff,
    input: z.strictObject(inWorkspace),
    output: listOf(Executor),
  },
  'executors.offer': {
    ...ofExecutor,
    summary: 'Serve as a copy of the executor of this name, with these tools',
    path: '/executors/offer',
    input: z.strictObject({ instance, tools: z.array(OfferedTool).max(200) }),
    output: z.object({ name: z.string(), largestRequest: z.int().describe('In bytes.') }),
  },
  'executors.take': {
    ...ofExecutor,
    summary: 'Show that the executor lives, and wait for calls',
    path: '/executors/take',
    input: z.strictObject({
      instance,
      holding: z
        .array(z.uuid())
        .max(MAX_CLAIMED_CALLS)
        .default([])
        .describe('The calls that it has and has not finished.'),
      limit: z.int().min(0).max(16).default(16),
      wait: z.number().min(0).max(5).default(2).describe('Seconds.'),
    }),
    output: z.object({
      calls: z.array(ExecutorCall),
      dropped: z.array(z.uuid()).describe('Of `holding`, those that nobody waits for. Abort them.'),
    }),
  },
  'executors.begin': {
    ...ofExecutor,
    summary: 'Ask whether a call may run, and commit that it has begun',
    path: '/executors/begin',
    input: z.strictObject({ instance, id: z.uuid() }),
    output: z.object({ run: z.boolean() }),
  },
  'executors.finish': {
    ...ofExecutor,
    summary: 'Report how a call ended',
    path: '/executors/finish',
    input: z.strictObject({ instance, id: z.uuid(), outcome: ExecutorOutcome }),
    output: z.object({}),
  },
  'executors.leave': {
    ...ofExecutor,
    summary: 'Say that this copy of the executor has stopped',
    path: '/executors/leave',
    input: z.strictObject({ instance }),
    output: z.object({}),
  },
} as const satisfies Record<string, Operation>
