import { API_PREFIX, CHANGES_PATH, everyone, SubscribeToChanges } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { type Caller, checkWorkspace } from '../../access/caller.ts'
import { streamEvents } from '../../core/api/event-stream.ts'
import { type Api, whileAuthorized } from '../../core/api/handler.ts'
import { checkInput } from '../../core/api/input.ts'
import type { App, Serve } from '../../core/api/route.ts'
import { sendChanges } from '../../core/feed/changes.ts'
import { Self } from '../../core/node/node.ts'
import { permitRequest } from '../operations/perform.ts'

/** Checks a subscription to changes, and gives the workspace that it chose. */
export const admitToChanges: (caller: Caller, input: unknown) => Api<string | undefined> = Effect.fnUntraced(
  function* (caller, input) {
    yield* permitRequest(caller, everyone)
    const { workspace } = yield* checkInput(SubscribeToChanges, input)
    if (workspace !== undefined) yield* checkWorkspace(caller, (yield* Self).config, workspace)
    return workspace
  },
)

export function addChanges(app: App, serve: Serve): void {
  app.get(
    API_PREFIX + CHANGES_PATH,
    serve((exchange, caller) =>
      Effect.flatMap(admitToChanges(caller, exchange.req.query()), (workspace) =>
        streamEvents(exchange, (send) =>
          whileAuthorized(
            caller,
            sendChanges(caller, workspace, (data) => send({ data })),
          ).pipe(
            Effect.catchTag('Refusal', (refusal) => send({ name: 'problem', data: refusal.toProblem() })),
          ),
        ),
      ),
    ),
  )
}
