/** Checks a sender's schema, and replies against it. */
import { Data, Effect } from 'effect'
import type { JsonCheck, JsonVerdict } from '../json-schema/check.ts'
import { runCheck } from '../json-schema/run-check.ts'
import { TaskFailed } from '../pool/pool.ts'
import type { TaskOwner } from '../pool/shares.ts'

/** The check gave no verdict. `reason` is a clause that can follow "because". */
export class SchemaCheckFailed extends Data.TaggedError('SchemaCheckFailed')<{
  reason: string
  isBusy: boolean
}> {}

function check(request: JsonCheck, owner: TaskOwner): Effect.Effect<JsonVerdict, SchemaCheckFailed> {
  return Effect.tryPromise({
    try: (signal) => runCheck(request, owner, signal),
    catch: (error) => error,
  }).pipe(
    Effect.catch((error) =>
      error instanceof TaskFailed
        ? new SchemaCheckFailed({ reason: error.message, isBusy: error.isBusy })
        : Effect.die(error),
    ),
  )
}

/** Undefined for a schema that is valid. */
export function findSchemaError(
  schema: string,
  owner: TaskOwner,
): Effect.Effect<string | undefined, SchemaCheckFailed> {
  return Effect.map(check({ schema }, owner), ({ fault }) =>
    fault?.replace('schema is invalid: ', '').replaceAll('data/', ''),
  )
}

/** Describes the schema violations. Undefined if there are none. */
export function findViolations(
  json: string,
  schema: string,
  owner: TaskOwner,
): Effect.Effect<string | undefined, SchemaCheckFailed> {
  return Effect.flatMap(
    check({ schema, value: { json, name: 'the reply' } }, owner),
    ({ fault, violations }) =>
      fault === undefined
        ? Effect.succeed(violations)
        : new SchemaCheckFailed({ reason: 'the schema is not valid', isBusy: false }),
  )
}
