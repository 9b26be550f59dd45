/** What a stream over HTTP and a subscription over a WebSocket have in common. */
import { everyone, SubscribeToChanges } from '@turnkeep/contracts'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { checkWorkspace } from '../../access/caller.ts'
import { eventFor, visibleEventTypes } from '../../access/data-classes.ts'
import { GatewayTools } from '../../core/actions/gateway-tool.ts'
import type { Api } from '../../core/api/handler.ts'
import { permitRequest } from '../../core/api/handler.ts'
import { checkInput } from '../../core/api/input.ts'
import type { Subscriber } from '../../core/feed/feed.ts'
import { ActiveConfig } from '../../core/node/node.ts'

/** Checks a subscription to changes, and gives the workspace that it chose. */
export const checkChangesSubscription: (caller: Caller, input: unknown) => Api<string | undefined> =
  Effect.fnUntraced(function* (caller, input) {
    yield* permitRequest(caller, everyone)
    const { workspace } = yield* checkInput(SubscribeToChanges, input)
    if (workspace !== undefined) yield* checkWorkspace(caller, (yield* ActiveConfig).config, workspace)
    return workspace
  })

/** Passes on only the events, and the parts of events, that the caller's role may read. */
export function filterForCaller<E>(
  caller: Caller,
  subscriber: Subscriber<E>,
): Effect.Effect<Subscriber<E>, never, GatewayTools> {
  const types = visibleEventTypes(caller)
  return GatewayTools.useSync(({ resultClasses }) => ({
    delta: subscriber.delta,
    event: (event) =>
      types.includes(event.type) ? subscriber.event(eventFor(caller, event, resultClasses)) : Effect.void,
  }))
}
