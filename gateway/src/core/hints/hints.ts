/**
 * A hint tells a listener, in this process or another, to look at the database now. A poll stands behind each one, so
 * losing all hints only slows things down.
 */
import { EventEmitter } from 'node:events'
import { Change, Delta, type TranscriptEvent } from '@turnkeep/contracts'
import { Context, Effect, Layer, type Scope } from 'effect'
import { z } from 'zod'

/** Listeners choose by `kind` and `key`. */
export const SharedHint = z.discriminatedUnion('kind', [
  // A turn can be claimed from this queue.
  z.object({ kind: z.literal('runnable'), key: z.enum(['turns', 'suspects']) }),
  z.object({ kind: z.literal('job'), key: z.literal('due') }),
  z.object({ kind: z.literal('delivery'), key: z.literal('due') }),
  // A call waits for an executor.
  z.object({ kind: z.literal('called'), key: z.string().describe('workspace/executor') }),
  // An executor has reported on a call.
  z.object({ kind: z.literal('finished'), key: z.string().describe('an executor’s call') }),
  // Runtimes should probe their models.
  z.object({ kind: z.literal('examine'), key: z.literal('models') }),
  z.object({ kind: z.literal('revoked'), key: z.string().describe('token or session') }),
  // An attempt has lost its turn, so its node should interrupt it.
  z.object({
    kind: z.literal('stopped'),
    key: z.string().describe('node'),
    turnId: z.string(),
    attempt: z.int(),
  }),
  // A transcript has grown.
  z.object({ kind: z.literal('appended'), key: z.string().describe('conversation'), lastSeq: z.int() }),
  // A turn has ended or has begun to wait.
  z.object({ kind: z.literal('rested'), key: z.string().describe('turn') }),
  z.object({ kind: z.literal('delta'), key: z.string().describe('conversation'), delta: Delta }),
  // A subscriber needs the running draft from its start.
  z.object({ kind: z.literal('draftWanted'), key: z.string().describe('conversation') }),
  // A row that some list shows has changed.
  z.object({ kind: z.literal('changed'), key: z.literal('any'), change: Change }),
])

/** What this process has just committed, so that its own subscribers need not read it back. It is not relayed. */
export type Stored = { kind: 'stored'; key: string; events: readonly TranscriptEvent[] }

/** This node has seen a restored database released. It is not relayed, as each node sees that for itself. */
type Released = { kind: 'released'; key: 'database' }
export type Hint = z.infer<typeof SharedHint> | Stored | Released

export interface HintBus {
  /** To this process at once, and to the others through the relay. */
  publish(hint: Hint): void
  /** To this process alone. */
  deliver(hint: Hint): void
  listen<K extends Hint['kind']>(
    kind: K,
    key: string,
    listener: (hint: Extract<Hint, { kind: K }>) => void,
  ): Effect.Effect<void, never, Scope.Scope>
  /** Hears the hints of one kind, whatever their keys. */
  listenToAll<K extends Hint['kind']>(
    kind: K,
    listener: (hint: Extract<Hint, { kind: K }>) => void,
  ): Effect.Effect<void, never, Scope.Scope>
  /** Hears all that this process publishes. */
  tap(listener: (hint: Hint) => void): Effect.Effect<void, never, Scope.Scope>
}

const PUBLISHED = 'published'

function createBus(): HintBus {
  const emitter = new EventEmitter().setMaxListeners(0)
  const on = <H>(topic: string, listener: (hint: H) => void): Effect.Effect<void, never, Scope.Scope> =>
    Effect.acquireRelease(
      Effect.sync(() => void emitter.on(topic, listener)),
      () => Effect.sync(() => emitter.off(topic, listener)),
    )
  function deliver(hint: Hint): void {
    emitter.emit(hint.kind, hint)
    emitter.emit(`${hint.kind} ${hint.key}`, hint)
  }
  return {
    deliver,
    publish(hint) {
      emitter.emit(PUBLISHED, hint)
      deliver(hint)
    },
    listen: (kind, key, listener) => on(`${kind} ${key}`, listener),
    listenToAll: on,
    tap: (listener) => on(PUBLISHED, listener),
  }
}

export class Hints extends Context.Service<Hints, HintBus>()('turnkeep/Hints') {
  static readonly layer: Layer.Layer<Hints> = Layer.sync(Hints, createBus)
}
