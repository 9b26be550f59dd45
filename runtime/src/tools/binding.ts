/** Turnkeep fills a bound argument with a fact that it has verified, so that the model cannot act in another's name. */
import {
  type Fact,
  principalId,
  type ToolContext,
  type ToolDefinition,
  type ToolInput,
} from '@turnkeep/contracts'
import { Predicate } from 'effect'

type VerifiedFacts = Pick<
  ToolContext,
  'principal' | 'conversationId' | 'actionId' | 'approver' | 'workspace' | 'agent'
>

/** These facts differ between calls that are otherwise the same, so they are filled in only when the tool starts. */
const FACTS_BOUND_AT_START: readonly Fact[] = ['action.id', 'approver.id']

function factValue(fact: Fact, { principal, approver, ...known }: VerifiedFacts): string | undefined {
  const person = principal.kind === 'person' ? principal : undefined
  return {
    'principal.id': principalId(principal),
    'principal.user': person?.user,
    'principal.issuer': person?.issuer,
    'conversation.id': known.conversationId,
    'action.id': known.actionId,
    'approver.id': approver ? principalId(approver) : '',
    workspace: known.workspace,
    agent: known.agent,
  }[fact]
}

/** Overwrites whatever the model wrote for a bound argument. Undefined if the principal lacks one of the facts. */
export function bind(
  tool: ToolDefinition,
  given: ToolInput,
  known: VerifiedFacts,
  stage: 'request' | 'start',
): ToolInput | undefined {
  const input = { ...given }
  for (const [name, fact] of Object.entries(tool.bind ?? {})) {
    const value = factValue(fact, known)
    if (value === undefined) return undefined
    if (stage === 'request' && FACTS_BOUND_AT_START.includes(fact)) delete input[name]
    else input[name] = value
  }
  return input
}

export function withoutBound(tool: ToolDefinition, given: ToolInput): ToolInput {
  return Object.fromEntries(Object.entries(given).filter(([name]) => !Object.hasOwn(tool.bind ?? {}, name)))
}

/** The tool's schema as the model sees it and must follow it. */
export function visibleSchema({ input, bind = {} }: ToolDefinition): Record<string, unknown> {
  const isUnbound = (name: unknown): boolean => !Object.hasOwn(bind, String(name))
  const properties = Object.entries(Predicate.isObject(input.properties) ? input.properties : {})
  return {
    ...input,
    type: 'object',
    properties: Object.fromEntries(properties.filter(([name]) => isUnbound(name))),
    ...(Array.isArray(input.required) && { required: input.required.filter(isUnbound) }),
  }
}
