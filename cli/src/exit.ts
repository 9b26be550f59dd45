export const exitCodes = {
  setup: 1,
  usage: 2,
  unreachable: 3,
  unauthorized: 4,
  refused: 5,
  turnFailed: 6,
  turnCancelled: 7,
  timedOut: 8,
  needsAnswer: 9,
  interrupted: 130,
} as const

/** Ends a command with one sentence and an exit code. */
export class CommandError extends Error {
  override readonly name = 'CommandError'
  readonly exitCode: number

  constructor(reason: keyof typeof exitCodes, message: string) {
    super(message)
    this.exitCode = exitCodes[reason]
  }
}

/**
 * Undefined for a defect, which should show its stack trace. Errors are matched by name, so that `--help` loads no
 * other package.
 */
export function exitCodeOf(error: Error): number | undefined {
  if (error instanceof CommandError) return error.exitCode
  if (error.name === 'SetupError') return exitCodes.setup
  if (error.name !== 'TurnkeepError' || !('code' in error)) return undefined
  if (error.code === 'unauthorized') return exitCodes.unauthorized
  const isOutage = ['unreachable', 'unavailable', 'bad_response'].includes(String(error.code))
  return isOutage ? exitCodes.unreachable : exitCodes.refused
}
