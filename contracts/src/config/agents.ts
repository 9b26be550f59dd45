import { z } from 'zod'
import { QueueMode } from '../envelope.ts'
import { AgentBudget } from './budgets.ts'
import { Delegation } from './delegation.ts'
import { MemoryConfig } from './memory.ts'
import { Policy } from './policy.ts'
import { Count, Duration, listed, Name, numeric, Text } from './values.ts'

export const DEFAULT_WORKSPACE = 'default'

const ModelReference = z
  .string()
  .regex(/^[^/]+\/.+$/, 'Write the model as provider/model, such as local/qwen3')

export const AgentSettings = z.strictObject({
  model: ModelReference,
  fallbacks: listed(ModelReference).default([]).describe('Models to use, in order, while that one is down.'),
  instructions: Text.default(''),
  description: Text.optional().describe('What it is for, as the clients of `/mcp` are told.'),
  contextWindow: numeric(z.int().min(1000)).optional().describe('In tokens. By default the model’s own.'),
  maxOutputTokens: Count.optional(),
  temperature: numeric(z.number().min(0).max(2)).optional(),
  reasoning: z.enum(['low', 'medium', 'high']).optional(),
  budget: AgentBudget.prefault({}),
  delegation: Delegation.prefault({}),
  workspace: Name.default(DEFAULT_WORKSPACE),
  queueMode: QueueMode.default('collect'),
  turnTimeout: Duration.prefault('30m').describe('How long one attempt at a turn may run.'),
  maxSteps: Count.default(40).describe('Model calls in one turn.'),
  maxRepeats: Count.default(3).describe('How often a turn may make the same call with nothing new between.'),
  answerTimeout: Duration.prefault('24h').describe('How long `ask_user` waits.'),
  skills: listed(z.string().min(1))
    .default([])
    .describe('Folders, from the config’s folder: each a skill or a folder of skills.'),
  executor: Name.optional().describe('Runs its shell and file tools, in place of the runtime’s own machine.'),
  executorTools: listed(Name)
    .default([])
    .describe('The executors whose tools it can be granted, as EXECUTOR_TOOL.'),
  memory: MemoryConfig.prefault({}),
  knowledge: listed(Name).default([]).describe('The collections that it recalls from.'),
  tools: Policy.prefault({}).describe('Deny beats ask beats allow, and what is not listed is not granted.'),
})
export type AgentSettings = z.infer<typeof AgentSettings>

/** An agent's settings, with `contextWindow` filled in from its model where the config leaves it out. */
export type AgentConfig = AgentSettings & { contextWindow: number }

/** Splits `provider/model`. The model's own name may hold more slashes. */
export function splitModel(reference: string): { provider: string; model: string } {
  const slash = reference.indexOf('/')
  return { provider: reference.slice(0, slash), model: reference.slice(slash + 1) }
}
