import { describePrincipal } from './access.ts'
import type { Approval } from './action.ts'
import { exactJson } from './json.ts'

function condition(input: Approval['input'], fixed: string[]): string {
  if (Object.keys(input).every((name) => fixed.includes(name))) return 'whenever these arguments are the same'
  if (fixed.length === 0) return 'whatever the arguments are'
  const names = fixed.map((name) => exactJson(name)).join(' and ')
  return `whenever ${names} ${fixed.length === 1 ? 'is' : 'are'} the same, whatever the other arguments are`
}

/** The sentence that tells an approver what "always" would grant. Undefined if "always" is not offered. */
export function describeAlways({
  status,
  agent,
  requester,
  input,
  alwaysInput,
}: Approval): string | undefined {
  if (status !== 'pending' || alwaysInput === null) return undefined
  const when = condition(input, Object.keys(alwaysInput))
  return `"Always" lets ${agent} call this tool for ${describePrincipal(requester)} without asking, ${when}.`
}
