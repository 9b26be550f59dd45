/**
 * Checks a reply against the sender's JSON Schema. A reply that violates the schema is committed as a step, and the
 * model is asked to repair it. So after a crash the turn has neither more nor fewer repairs left.
 */
import { findJsonExcess } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { repairText } from '../context/wording.ts'
import type { ModelStep, TurnHost, TurnLost, TurnOutcome } from '../host.ts'
import { ownerOf } from '../pool/pool.ts'
import type { TaskOwner } from '../pool/shares.ts'
import { truncate } from '../tools/presentation.ts'
import { findViolations, type SchemaCheckFailed } from './schema.ts'

const MAX_REPAIRS = 2
const MAX_VIOLATIONS_CHARS = 1000
/** People would take a reply that stops in the middle for all that there is to say. */
const CUT_OFF_NOTE = '\n\n[This answer was cut off at the limit on its length.]'

/** Removes a Markdown code fence. Models often add one, and that is no reason for another call. */
export function unfenced(text: string): string {
  const whole = text.trim()
  const opening = /^```(json)?/i.exec(whole)?.[0]
  return opening && whole.endsWith('```') ? whole.slice(opening.length, -3).trim() : whole
}

function checkReply(
  json: string,
  { finish }: ModelStep,
  schema: string,
  owner: TaskOwner,
): Effect.Effect<string | undefined, SchemaCheckFailed> {
  if (finish === 'length') return Effect.succeed('it was cut off at the limit on its length')
  const excess = findJsonExcess(json)
  if (excess) return Effect.succeed(`it ${excess}`)
  try {
    JSON.parse(json)
  } catch {
    return Effect.succeed('it is not one JSON value and nothing else')
  }
  return findViolations(json, schema, owner)
}

function invalidOutput(detail: string, diagnosis = detail): TurnOutcome {
  return { status: 'failed', error: { code: 'output_invalid', detail }, diagnosis }
}

/**
 * The turn's outcome for a final reply, or undefined if the model is to try again. `earlierViolations` counts the
 * turn's earlier replies that violated the schema.
 */
export const outcomeOfReply: (
  host: TurnHost,
  response: ModelStep,
  earlierViolations: number,
) => Effect.Effect<TurnOutcome | undefined, TurnLost> = Effect.fnUntraced(
  function* (host, response, earlierViolations) {
    const schema = host.turn.outputSchema
    if (!schema && response.finish === 'length')
      return { status: 'completed', response, reply: response.text + CUT_OFF_NOTE } as const
    if (!schema) return { status: 'completed', response } as const
    const reply = unfenced(response.text)
    const violations = yield* checkReply(reply, response, schema, ownerOf(host.turn))
    if (violations === undefined) return { status: 'completed', response, reply } as const
    const shown = truncate(violations, MAX_VIOLATIONS_CHARS)
    yield* host.commitStep({ ...response, misfit: repairText(shown, schema) }, [])
    return earlierViolations < MAX_REPAIRS ? undefined : outOfRepairs(shown)
  },
  Effect.catchTag('SchemaCheckFailed', ({ reason, isBusy }) =>
    Effect.succeed(
      invalidOutput(
        `The reply could not be checked against the schema in time, because ${reason}. ${isBusy ? 'Try again.' : 'Simplify its patterns and references.'}`,
      ),
    ),
  ),
)

function outOfRepairs(violations?: string): TurnOutcome {
  const detail = `The reply did not fit the schema in ${MAX_REPAIRS + 1} tries`
  // The violations may quote the reply, so they stay out of the diagnosis, which is logged.
  return invalidOutput(violations ? `${detail}: ${violations}.` : `${detail}.`, `${detail}.`)
}

/** Fails a turn that was recovered after it had committed its last allowed try. Otherwise undefined. */
export function outcomeIfOutOfRepairs(earlierViolations: number): TurnOutcome | undefined {
  return earlierViolations > MAX_REPAIRS ? outOfRepairs() : undefined
}
