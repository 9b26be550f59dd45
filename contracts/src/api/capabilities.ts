import { z } from 'zod'
import { Health } from '../node.ts'
import { everyone, inWorkspace, type Operation } from './operation.ts'

export const PartHealth = Health.extend({ name: z.string() })
export type PartHealth = z.infer<typeof PartHealth>

export const AgentHealth = PartHealth.extend({
  workspace: z.string(),
  model: z.string().nullable().describe('The one that would answer now, which may be a fallback.'),
  tools: z.array(z.string()).describe('Those that its rules can grant and that could run now.'),
  skillProblems: z.array(z.string()).optional().describe('What is wrong with its skills, if anything is.'),
})
export type AgentHealth = z.infer<typeof AgentHealth>

export const Capabilities = z.object({
  version: z.string(),
  turns: Health.describe('Whether any runtime takes turns.'),
  agents: z.array(AgentHealth),
  models: z.array(PartHealth),
  mcpServers: z.array(PartHealth),
  openapi: z.array(PartHealth).optional().describe('The OpenAPI documents, if there are any.'),
  surfaces: z.array(PartHealth),
  sandbox: Health.nullable().describe('Null if no agent may use a runtime’s own shell.'),
})
export type Capabilities = z.infer<typeof Capabilities>

export const capabilityOperations = {
  'capabilities.get': {
    summary: 'Say what works now; an app or a user learns only the status of its agents',
    method: 'GET',
    path: '/capabilities',
    roles: everyone,
    input: z.strictObject(inWorkspace),
    output: Capabilities,
  },
} as const satisfies Record<string, Operation>
