import { Cause, Layer, Logger, type LogLevel, References } from 'effect'
import type { Level, Logger as Pino } from 'pino'

const levels: Partial<Record<LogLevel.LogLevel, Level>> = {
  Fatal: 'fatal',
  Error: 'error',
  Warn: 'warn',
  Info: 'info',
}

/** A driver's error also carries the values of the row at fault, so only its message and stack are kept. */
export function describeError(error: unknown): string {
  return error instanceof Error ? (error.stack ?? error.message) : String(error)
}

/** Sends Effect's logs to pino. Log a sentence, then fields or an error; never a secret or anyone's text. */
export function logTo(pino: Pino): Layer.Layer<never> {
  const logger = Logger.make(({ logLevel, message, cause, fiber }) => {
    const [sentence, extra]: unknown[] = [message].flat()
    const error = cause.reasons.length > 0 ? Cause.squash(cause) : extra
    const fields = error instanceof Error ? { error: describeError(error) } : Object(extra ?? {})
    const annotations = fiber.getRef(References.CurrentLogAnnotations)
    pino[levels[logLevel] ?? 'debug']({ ...annotations, ...fields }, String(sentence))
  })
  const least = pino.isLevelEnabled('debug') ? 'Debug' : 'Info'
  return Layer.merge(Logger.layer([logger]), Layer.succeed(References.MinimumLogLevel, least))
}
