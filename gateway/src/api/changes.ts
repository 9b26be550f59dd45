import { API_PREFIX, CHANGES_PATH, everyone, SubscribeToChanges } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { type Caller, checkWorkspace } from '../access/caller.ts'
import { sendChanges } from '../hints/changes.ts'
import { Self } from '../node/self.ts'
import { streamEvents } from './event-stream.ts'
import type { App, Serve } from './exchange.ts'
import { type Api, whileWelcome } from './handler.ts'
import { checkInput } from './input.ts'
import { permit } from './perform.ts'

/** Checks a subscription to changes, and gives the workspace that it chose. */
export const admitToChanges: (caller: Caller, input: unknown) => Api<string | undefined> = Effect.fnUntraced(
  function* (caller, input) {
    yield* permit(caller, everyone)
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
          whileWelcome(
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
