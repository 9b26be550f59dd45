import { invocation } from '../flags.ts'

/** A sender is told little about a model's failure, so this adds where an operator finds the cause. */
export function describeFailure({ code, detail }: { code: string; detail: string }): string {
  const advice = code.startsWith('model_')
    ? ` The server’s log has the cause, and "${invocation()} doctor" checks the provider.`
    : ''
  return `${detail} (${code})${advice}`
}
