/** A reply that must fit a schema. One that does not is committed as a step, so a crash neither loses nor renews a repair. */
import { DEEPEST_NESTING, nestsTooDeep } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { repairText } from '../context/wording.ts'
import type { ModelStep, TurnHost, TurnLost, TurnOutcome } from '../host.ts'
import { truncate } from '../tools/presentation.ts'
import { mistakesIn, type Unchecked } from './schema.ts'

const MAX_REPAIRS = 2
const LONGEST_MISTAKES = 1000

/** Models like to fence their JSON, and that is no reason for another call. */
export function unfenced(text: string): string {
  const whole = text.trim()
  const opening = /^```(json)?/i.exec(whole)?.[0]
  return opening && whole.endsWith('```') ? whole.slice(opening.length, -3).trim() : whole
}

function judge(
  json: string,
  { finish }: ModelStep,
  schema: string,
): Effect.Effect<string | undefined, Unchecked> {
  if (finish === 'length') return Effect.succeed('it was cut off at the limit on its length')
  try {
    if (nestsTooDeep(JSON.parse(json)))
      return Effect.succeed(`it is more than ${DEEPEST_NESTING} levels deep`)
  } catch {
    return Effect.succeed('it is not one JSON value and nothing else')
  }
  return mistakesIn(json, schema)
}

function invalid(detail: string, diagnosis = detail): TurnOutcome {
  return { status: 'failed', error: { code: 'output_invalid', detail }, diagnosis }
}

/** Undefined when the model is to try again. `misfits` are the turn's earlier replies that did not fit. */
export const concludeWith: (
  host: TurnHost,
  response: ModelStep,
  misfits: number,
) => Effect.Effect<TurnOutcome | undefined, TurnLost> = Effect.fnUntraced(
  function* (host, response, misfits) {
    const schema = host.turn.outputSchema
    if (!schema) return { status: 'completed', response } as const
    const reply = unfenced(response.text)
    const mistakes = yield* judge(reply, response, schema)
    if (mistakes === undefined) return { status: 'completed', response, reply } as const
    const shown = truncate(mistakes, LONGEST_MISTAKES)
    yield* host.commitStep({ ...response, misfit: repairText(shown, schema) }, [])
    return misfits < MAX_REPAIRS ? undefined : outOfRepairs(shown)
  },
  Effect.catchTag('Unchecked', () =>
    Effect.succeed(
      invalid(
        'The reply could not be checked against the schema in time. Simplify its patterns and references.',
      ),
    ),
  ),
)

function outOfRepairs(mistakes?: string): TurnOutcome {
  const detail = `The reply did not fit the schema in ${MAX_REPAIRS + 1} tries`
  // The mistakes may quote the reply, which no log holds.
  return invalid(mistakes ? `${detail}: ${mistakes}.` : `${detail}.`, `${detail}.`)
}

/** For a turn that was recovered after it had committed its last try. */
export function outcomeOfMisfits(misfits: number): TurnOutcome | undefined {
  return misfits > MAX_REPAIRS ? outOfRepairs() : undefined
}
