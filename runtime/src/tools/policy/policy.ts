/**
 * Decides a tool call by the agent's policy. Deny beats ask, ask beats allow, and a call that no rule matches is
 * denied. An unclear condition counts against the call: it matches a `deny` or `ask` rule, but not an `allow` rule.
 */
import {
  type AskRule,
  fitsWildcard,
  isAmong,
  type Mark,
  type Policy,
  type Principal,
  type Rule,
  type ToolInput,
} from '@turnkeep/contracts'
import { mayFit, type Namespace } from '../mcp/names.ts'
import { allOf, compareAt, type Match } from './comparison.ts'
import { meansOtherSource } from './prefixes.ts'
import { comparePlainly } from './spellings.ts'

export interface Requester {
  sender: Principal
  surface: string
  /** From `sourcePrefixesOf`. Without them, a rule grants every name that it fits. */
  sourcePrefixes?: readonly string[]
}

export interface Call extends Requester {
  tool: string
  input: ToolInput
  implied?: boolean | undefined
  /** What the model had read when it made the call. */
  mark: Mark
}

/** `rule` is the deciding rule's place under the agent's `tools` in the config, such as `ask[0]`. */
export type Verdict = { rule: string | null; why: string } & (
  | { verdict: 'allow' | 'deny' }
  | { verdict: 'ask'; terms: AskRule }
)

function isForRequester({ when }: Rule, { sender, surface }: Requester): boolean {
  const fromSender = when?.sender === undefined || isAmong(sender, when.sender)
  return fromSender && (when?.surface?.includes(surface) ?? true)
}

function appliesTo(rule: Rule, tool: string, requester: Requester): boolean {
  return fitsWildcard(rule.tool, tool) && isForRequester(rule, requester)
}

/** For each rule, whether it is for this requester. Requesters with the same answer are granted the same tools. */
export function rulesApplyingTo({ allow, ask, deny }: Policy, requester: Requester): boolean[] {
  return [...allow, ...ask, ...deny].map((rule) => isForRequester(rule, requester))
}

const MARK_CONDITIONS = ['outside', 'private'] as const

function fitsMark({ when }: Rule, mark: Mark): boolean {
  return MARK_CONDITIONS.every((kind) => when?.[kind] === undefined || when[kind] === mark[kind].length > 0)
}

/** Whether the rule can match one call of a turn and not another. */
export function dependsOnCall({ when }: Rule): boolean {
  return (
    Object.keys(when?.input ?? {}).length > 0 || MARK_CONDITIONS.some((kind) => when?.[kind] !== undefined)
  )
}

function matches(rule: Rule, call: Call): Match {
  if (!appliesTo(rule, call.tool, call) || !fitsMark(rule, call.mark)) return false
  return allOf(
    Object.entries(rule.when?.input ?? {}).map(([path, test]): Match => {
      const match = compareAt(call.input, path, test)
      return (comparePlainly(call.tool, call.input, path, test) ?? match) === match ? match : 'unclear'
    }),
  )
}

/** A rule with conditions goes before one without, and then a name before a wildcard. */
const specificity = ({ tool, when }: Rule): number => (when ? 2 : 0) + (/[*?]/.test(tool) ? 0 : 1)

function findRule<R extends Rule>(
  list: keyof Policy,
  rules: readonly R[],
  call: Call,
): { terms: R; rule: string; why: string } | undefined {
  const [found] = rules
    .map((terms, index) => ({ terms, index, match: matches(terms, call) }))
    .filter(({ match }) => (list === 'allow' ? match === true : match !== false))
    .sort((a, b) => specificity(b.terms) - specificity(a.terms))
  if (!found) return undefined
  const { terms, index, match } = found
  const conditions = Object.entries(terms.when ?? {}).filter(
    ([, value]) => typeof value === 'boolean' || Object.keys(value).length > 0,
  )
  const when = conditions.length > 0 ? ` when ${JSON.stringify(Object.fromEntries(conditions))}` : ''
  const unclearNote =
    match === 'unclear'
      ? ' An argument is missing, of another type or spelt in another way, which counts as a match.'
      : ''
  return {
    terms,
    rule: `${list}[${index}]`,
    why: `The rule "${list}" names ${terms.tool}${when}.${unclearNote}`,
  }
}

/** Blanks each rule that means another source, so that it matches nothing but keeps its index. */
function grantingRules<R extends Rule>(rules: readonly R[], { tool, sourcePrefixes }: Call): R[] {
  return rules.map((rule) =>
    meansOtherSource(rule.tool, tool, sourcePrefixes) ? { ...rule, tool: '' } : rule,
  )
}

export function decide(policy: Policy, call: Call): Verdict {
  const deny = findRule('deny', policy.deny, call)
  if (deny) return { verdict: 'deny', rule: deny.rule, why: deny.why }
  const allow = findRule('allow', grantingRules(policy.allow, call), call)
  // A rule for another source does not grant the call, but does ask for one that is allowed.
  const ask = findRule('ask', allow ? policy.ask : grantingRules(policy.ask, call), call)
  if (ask) return { verdict: 'ask', ...ask }
  if (allow) return { verdict: 'allow', rule: allow.rule, why: allow.why }
  if (call.implied)
    return {
      verdict: 'allow',
      rule: null,
      why: 'It only reads what the agent was given, so it needs no rule.',
    }
  return { verdict: 'deny', rule: null, why: 'No rule grants this call.' }
}

/** Whether some call of the tool could run. Only then is the tool offered to the model. */
export function isGranted(
  policy: Policy,
  { name, implied }: { name: string; implied?: boolean | undefined },
  requester: Requester,
): boolean {
  const applies = (rule: Rule): boolean => appliesTo(rule, name, requester)
  const isAlwaysDenied = policy.deny.some((rule) => applies(rule) && !dependsOnCall(rule))
  const grants = (rule: Rule): boolean =>
    applies(rule) && !meansOtherSource(rule.tool, name, requester.sourcePrefixes)
  return !isAlwaysDenied && (implied === true || policy.allow.some(grants) || policy.ask.some(grants))
}

/** Whether the turn could be granted some tool of a source whose tools are not known. */
export function mayGrantUnder(
  { allow, ask, deny }: Policy,
  lists: readonly (readonly string[])[],
  { prefix, longerPrefixes }: Namespace,
  requester: Requester,
): boolean {
  const reaches = (pattern: string): boolean =>
    mayFit(pattern, prefix) &&
    !longerPrefixes.some((other) => pattern.startsWith(other)) &&
    !meansOtherSource(pattern, prefix, requester.sourcePrefixes)
  const deniesAll = (rule: Rule): boolean =>
    rule.tool.endsWith('*') && appliesTo(rule, prefix, requester) && !dependsOnCall(rule)
  const grants = (rule: Rule): boolean =>
    reaches(rule.tool) && appliesTo({ ...rule, tool: '*' }, prefix, requester)
  return [...allow, ...ask].some(grants) && !deny.some(deniesAll) && lists.every((list) => list.some(reaches))
}

/** Whether a tool matches every list that narrows the turn's tools. An `implied` tool need not be in the lists. */
export function isListed(
  lists: readonly (readonly string[])[],
  { name, implied }: { name: string; implied?: boolean | undefined },
  { sourcePrefixes }: Pick<Requester, 'sourcePrefixes'> = {},
): boolean {
  const fits = (pattern: string): boolean =>
    fitsWildcard(pattern, name) && !meansOtherSource(pattern, name, sourcePrefixes)
  return implied === true || lists.every((list) => list.some(fits))
}
