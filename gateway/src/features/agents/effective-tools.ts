/** Presents an agent's policy to operators: as a flat list of rules, and as the verdict that each tool would get. */
import {
  type EffectiveTool,
  fitsWildcard,
  NO_MARK,
  type Policy,
  type PolicyRule,
  type Principal,
  type Rule,
  type ToolSummary,
} from '@turnkeep/contracts'
import { decide, dependsOnCall, meansOtherSource } from '@turnkeep/runtime'

/** In order of precedence: `deny` beats `ask`, which beats `allow`. */
const VERDICTS = ['deny', 'ask', 'allow'] as const

/** Rules with conditions are disabled before deciding, so no rule looks at this sender. */
const PLACEHOLDER_SENDER: Principal = { kind: 'service', name: '', role: 'user' }

function conditionsOf(rule: Rule): PolicyRule['when'] {
  const { when } = rule
  return when && (dependsOnCall(rule) || when.sender || when.surface) ? when : null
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

/** Blanks the tool name of each rule that has conditions, so that the rule matches nothing but keeps its index. */
function disableConditionalRules<R extends Rule>(rules: R[]): R[] {
  return rules.map((rule) => (conditionsOf(rule) ? { ...rule, tool: '' } : rule))
}

/**
 * Gives each tool the verdict that it gets when no conditional rule matches. `exceptions` lists the conditional rules
 * that could change that verdict. If two offered tools share a name, the first is used.
 */
export function effectiveTools(
  policy: Policy,
  offered: readonly ToolSummary[],
  sourcePrefixes: readonly string[],
): EffectiveTool[] {
  const rules = rulesOf(policy)
  const { allow, ask, deny } = policy
  const unconditionalPolicy = {
    allow: disableConditionalRules(allow),
    ask: disableConditionalRules(ask),
    deny: disableConditionalRules(deny),
  }
  const tools = new Map<string, EffectiveTool>()
  for (const { name, description, effect, implied, unchecked = [] } of offered) {
    const matchingRules = rules.filter(({ tool }) => fitsWildcard(tool, name))
    if (tools.has(name) || (matchingRules.length === 0 && !implied)) continue
    const { verdict, rule } = decide(unconditionalPolicy, {
      tool: name,
      input: {},
      sender: PLACEHOLDER_SENDER,
      surface: '',
      mark: NO_MARK,
      implied,
      sourcePrefixes,
    })
    const wouldOverride = (other: PolicyRule): boolean =>
      verdict === 'deny' && rule === null
        ? other.verdict !== 'deny' && !meansOtherSource(other.tool, name, sourcePrefixes)
        : VERDICTS.indexOf(other.verdict) < VERDICTS.indexOf(verdict)
    const exceptions = matchingRules
      .filter((each) => each.when && wouldOverride(each))
      .map(({ place }) => place)
    tools.set(name, { name, description, effect, verdict, rule, exceptions, unchecked })
  }
  return [...tools.values()].sort((a, b) => a.name.localeCompare(b.name))
}
