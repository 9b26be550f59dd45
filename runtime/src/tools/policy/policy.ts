/** Deny beats ask beats allow, and what no rule names is not granted. An unclear condition counts against the call. */
import {
  type AskRule,
  fitsWildcard,
  isAmong,
  type Policy,
  type Principal,
  type Rule,
  type ToolInput,
} from '@turnkeep/contracts'
import { allOf, compareAt, type Match } from './comparison.ts'

export interface Asker {
  sender: Principal
  surface: string
}

export interface Call extends Asker {
  tool: string
  input: ToolInput
  implied?: boolean | undefined
}

/** `rule` is where the deciding rule stands under the agent's `tools`. */
export type Verdict = { rule: string | null; why: string } & (
  | { verdict: 'allow' | 'deny' }
  | { verdict: 'ask'; terms: AskRule }
)

function concerns({ tool: pattern, when }: Rule, tool: string, { sender, surface }: Asker): boolean {
  const fromSender = when?.sender === undefined || isAmong(sender, when.sender)
  return fitsWildcard(pattern, tool) && fromSender && (when?.surface?.includes(surface) ?? true)
}

function matches(rule: Rule, call: Call): Match {
  if (!concerns(rule, call.tool, call)) return false
  return allOf(
    Object.entries(rule.when?.input ?? {}).map(([path, test]) => compareAt(call.input, path, test)),
  )
}

/** A rule with conditions goes before one without, and then a name before a wildcard. */
const specificity = ({ tool, when }: Rule): number => (when ? 2 : 0) + (/[*?]/.test(tool) ? 0 : 1)

function find<R extends Rule>(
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
  const conditions = Object.entries(terms.when ?? {}).filter(([, value]) => Object.keys(value).length > 0)
  const when = conditions.length > 0 ? ` when ${JSON.stringify(Object.fromEntries(conditions))}` : ''
  const doubt =
    match === 'unclear' ? ' An argument is missing or of another type, which counts as a match.' : ''
  return { terms, rule: `${list}[${index}]`, why: `The rule "${list}" names ${terms.tool}${when}.${doubt}` }
}

export function decide(policy: Policy, call: Call): Verdict {
  const deny = find('deny', policy.deny, call)
  if (deny) return { verdict: 'deny', rule: deny.rule, why: deny.why }
  const ask = find('ask', policy.ask, call)
  if (ask) return { verdict: 'ask', ...ask }
  const allow = find('allow', policy.allow, call)
  if (allow) return { verdict: 'allow', rule: allow.rule, why: allow.why }
  if (call.implied)
    return {
      verdict: 'allow',
      rule: null,
      why: 'It only reads what the agent was given, so it needs no rule.',
    }
  return { verdict: 'deny', rule: null, why: 'No rule grants this call.' }
}

/** Whether some call of the tool could run, so that the model should know of it. */
export function isGranted(
  policy: Policy,
  { name, implied }: { name: string; implied?: boolean | undefined },
  asker: Asker,
): boolean {
  const named = (rule: Rule): boolean => concerns(rule, name, asker)
  const isBarred = policy.deny.some((rule) => named(rule) && Object.keys(rule.when?.input ?? {}).length === 0)
  return !isBarred && (implied === true || policy.allow.some(named) || policy.ask.some(named))
}

/** Whether a tool is within every list that narrows the turn. One that needs no rule needs no listing either. */
export function isListed(
  lists: readonly (readonly string[])[],
  { name, implied }: { name: string; implied?: boolean | undefined },
): boolean {
  return implied === true || lists.every((list) => list.some((pattern) => fitsWildcard(pattern, name)))
}
