import { invocation } from '../flags.ts'

/** A sender is told little of a model's failure, so this says where its operator learns the rest. */
export function describeFailure({ code, detail }: { code: string; detail: string }): string {
  const advice = code.startsWith('model_')
    ? ` The server’s log has the cause, and "${invocation()} doctor" checks the provider.`
    : ''
  return `${detail} (${code})${advice}`
}
