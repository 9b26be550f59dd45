import { z } from 'zod'
import { Principal } from '../access.ts'
import { QueueMode } from '../envelope.ts'
import { ToolEffect } from '../tool.ts'
import { everyone, inWorkspace, listOf, type Operation, operators, staff } from './operation.ts'

export const Agent = z.object({
  name: z.string(),
  workspace: z.string(),
  default: z.boolean(),
  queueMode: QueueMode,
  paused: z.boolean(),
})
export type Agent = z.infer<typeof Agent>

const Verdict = z.enum(['allow', 'ask', 'deny'])

export const PolicyRule = z.object({
  place: z.string().describe('Where it stands under the agent’s `tools`, such as `ask[0]`.'),
  verdict: Verdict,
  tool: z.string().describe('A name or a wildcard.'),
  when: z
    .object({
      input: z.record(z.string(), z.record(z.string(), z.unknown())),
      sender: z.array(z.string()).optional(),
      surface: z.array(z.string()).optional(),
      outside: z.boolean().optional(),
      private: z.boolean().optional(),
    })
    .nullable(),
  terms: z
    .object({ approvers: z.array(z.string()), expiresMs: z.number(), selfApproval: z.boolean() })
    .nullable()
    .describe('Of a rule that asks.'),
})
export type PolicyRule = z.infer<typeof PolicyRule>

export const EffectiveTool = z.object({
  name: z.string(),
  description: z.string(),
  effect: ToolEffect,
  verdict: Verdict.describe('What a call gets when no rule with conditions fits it.'),
  rule: z.string().nullable().describe('The `place` of the rule that gives it.'),
  exceptions: z.array(z.string()).describe('The places of the rules with conditions that can change it.'),
  unchecked: z.array(z.string()).describe('The constraints of its schema that only its MCP server checks.'),
})
export type EffectiveTool = z.infer<typeof EffectiveTool>

export const AgentDetail = Agent.extend({
  model: z.string(),
  fallbacks: z.array(z.string()),
  contextWindow: z.int(),
  instructions: z.string(),
  knowledge: z.array(z.string()).describe('Its collections.'),
  pause: z.object({ by: Principal, reason: z.string(), at: z.iso.datetime() }).nullable(),
  rules: z.array(PolicyRule),
  tools: z
    .array(EffectiveTool)
    .nullable()
    .describe('Those that a rule names or that need none. Null while no runtime has reported its tools.'),
})
export type AgentDetail = z.infer<typeof AgentDetail>

const agent = z.string()

export const agentOperations = {
  'agents.list': {
    summary: 'List the agents that the token reaches',
    method: 'GET',
    path: '/agents',
    roles: everyone,
    input: z.strictObject(inWorkspace),
    output: listOf(Agent),
  },
  'agents.get': {
    summary: 'Read an agent’s settings, rules and effective tools',
    method: 'GET',
    path: '/agents/{agent}',
    roles: staff,
    input: z.strictObject({ agent }),
    output: AgentDetail,
  },
  'agents.pause': {
    summary: 'Pause an agent: its turns wait, and no tool starts',
    method: 'POST',
    path: '/agents/{agent}/pause',
    roles: operators,
    input: z.strictObject({ agent, reason: z.string().max(500).default('') }),
    output: Agent,
  },
  'agents.resume': {
    summary: 'Let a paused agent’s turns go on',
    method: 'POST',
    path: '/agents/{agent}/resume',
    roles: operators,
    input: z.strictObject({ agent }),
    output: Agent,
  },
} as const satisfies Record<string, Operation>
