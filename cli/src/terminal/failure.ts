import { invocation } from '../flags.ts'

/** A sender is told little about a model's failure, so this adds its `cause`, or else where an operator finds that. */
export function describeFailure({ code, detail }: { code: string; detail: string }, cause?: string): string {
  if (cause !== undefined && cause !== detail) return `${detail} (${code}) ${cause}`
  const advice = code.startsWith('model_')
    ? ` An operator sees the cause in the conversation and the server’s log, and "${invocation()} doctor --call" tries the model.`
    : ''
  return `${detail} (${code})${advice}`
}
