/** An agent's policy as a list of rules, and what it makes of each tool. */
import {
  type EffectiveTool,
  fitsWildcard,
  type Policy,
  type PolicyRule,
  type Principal,
  type Rule,
  type ToolSummary,
} from '@turnkeep/contracts'
import { decide } from '@turnkeep/runtime'

/** Strongest first. */
const VERDICTS = ['deny', 'ask', 'allow'] as const

const NOBODY: Principal = { kind: 'service', name: '', role: 'user' }

function conditionsOf({ when }: Rule): PolicyRule['when'] {
  return when && (Object.keys(when.input).length > 0 || when.sender || when.surface) ? when : null
}

export function rulesOf(policy: Policy): PolicyRule[] {
  return VERDICTS.flatMap((verdict) =>
    policy[verdict].map((rule, index) => {
      const ask = verdict === 'ask' ? policy.ask[index] : undefined
      return {
        place: `${verdict}[${index}]`,
        verdict,
        tool: rule.tool,
        when: conditionsOf(rule),
        terms: ask
          ? { approvers: ask.approvers, expiresMs: ask.expires, selfApproval: ask.selfApproval }
          : null,
      }
    }),
  )
}

/** Keeps each rule in its place, but one with conditions names no tool. */
function unconditional<R extends Rule>(rules: R[]): R[] {
  return rules.map((rule) => (conditionsOf(rule) ? { ...rule, tool: '' } : rule))
}

/** Where two tools have one name, the earlier has it. */
export function effectiveTools(policy: Policy, offered: readonly ToolSummary[]): EffectiveTool[] {
  const rules = rulesOf(policy)
  const { allow, ask, deny } = policy
  const plain = { allow: unconditional(allow), ask: unconditional(ask), deny: unconditional(deny) }
  const tools = new Map<string, EffectiveTool>()
  for (const { name, description, effect, implied } of offered) {
    const naming = rules.filter(({ tool }) => fitsWildcard(tool, name))
    if (tools.has(name) || (naming.length === 0 && !implied)) continue
    const { verdict, rule } = decide(plain, { tool: name, input: {}, sender: NOBODY, surface: '', implied })
    const changes = (other: PolicyRule['verdict']): boolean =>
      verdict === 'deny' && rule === null
        ? other !== 'deny'
        : VERDICTS.indexOf(other) < VERDICTS.indexOf(verdict)
    const exceptions = naming.filter((each) => each.when && changes(each.verdict)).map(({ place }) => place)
    tools.set(name, { name, description, effect, verdict, rule, exceptions })
  }
  return [...tools.values()].sort((a, b) => a.name.localeCompare(b.name))
}
