/** One WebSocket, from its opening to its close. */
import { closeCodes, isOperationName, operationNames, quote, suggest } from '@turnkeep/contracts'
import { Deferred, Effect, Fiber, Latch, Predicate } from 'effect'
import type { WebSocket } from 'ws'
import type { Caller } from '../../access/caller.ts'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { createClientWriter, Hangup } from '../../core/api/client-writer.ts'
import { type Api, type ApiServices, failAsRefusal, whileAuthorized } from '../../core/api/handler.ts'
import { createKeyedQueue } from '../../core/intake/keyed-queue.ts'
import { perform } from '../api/perform.ts'
import { answerFrame } from './rpc.ts'
import { createSubscriptions } from './subscriptions.ts'

const PING_MS = 30_000
/** The socket is not read while this much is being answered. Each frame counts as at least 32 KB. */
const MAX_PENDING_BYTES = 32_000_000
const MIN_FRAME_WEIGHT_BYTES = 32_000

const methodNames = [
  ...operationNames,
  'conversations.subscribe',
  'conversations.unsubscribe',
  'changes.subscribe',
  'changes.unsubscribe',
]

function closeWith(socket: WebSocket, reason: Hangup | Refusal): void {
  if (reason._tag === 'Hangup')
    socket.close(closeCodes.tooSlow, 'Too slow. Connect again and resume from your cursor.')
  else
    socket.close(
      reason.code === 'unauthorized' ? closeCodes.unauthorized : closeCodes.goingAway,
      reason.detail,
    )
}

/** The socket must be paused, so that no frame comes before there is a listener. */
export const serveSocket: (socket: WebSocket, caller: Caller) => Effect.Effect<void, never, ApiServices> =
  Effect.fnUntraced(function* (socket, caller) {
    const scope = yield* Effect.scope
    const fork = Effect.runForkWith(yield* Effect.context<ApiServices>())
    const hungUp = yield* Deferred.make<never, Hangup | Refusal>()
    const hangUp = (): void => void Deferred.doneUnsafe(hungUp, Effect.fail(new Hangup({ tooSlow: false })))
    const write = createClientWriter({
      write: (text, done) => socket.send(text, done),
      unsentBytes: () => socket.bufferedAmount,
    })
    const send = (message: object): Effect.Effect<void> =>
      Effect.catch(write(JSON.stringify(message)), (hangup) =>
        Effect.andThen(Deferred.fail(hungUp, hangup), Effect.never),
      )
    const subscriptions = createSubscriptions(
      caller,
      scope,
      (notification) => send({ jsonrpc: '2.0', ...notification }),
      (refusal) => Deferred.fail(hungUp, refusal),
    )
    const inOrderByKey = createKeyedQueue()

    function invoke(method: string, params: unknown, answered: Effect.Effect<void>): Api<unknown> {
      // Calls run side by side, but a client's messages to one conversation keep the order in which it sent them.
      const { thread, conversationId } = Predicate.isObject(params) ? params : {}
      const inOrder = (line: string, call: Api<unknown>): Api<unknown> =>
        inOrderByKey(JSON.stringify([line, thread, conversationId]), call)
      if (method === 'conversations.subscribe')
        return inOrder('follow', subscriptions.subscribe(params, answered))
      if (method === 'conversations.unsubscribe') return inOrder('follow', subscriptions.unsubscribe(params))
      if (method === 'changes.subscribe')
        return inOrder('changes', subscriptions.subscribeToChanges(params, answered))
      if (method === 'changes.unsubscribe') return inOrder('changes', subscriptions.unsubscribeFromChanges)
      if (!isOperationName(method)) {
        return refuse(
          'method_not_allowed',
          `There is no method ${quote(method)}. ${suggest(method, methodNames)}`,
        )
      }
      const call = perform(caller, method, Effect.succeed(params))
      return method === 'messages.send' ? inOrder('send', call) : call
    }

    const answer = Effect.fnUntraced(function* (frame: Buffer) {
      const answered = Latch.makeUnsafe()
      const reply = yield* answerFrame(frame, (method, params) =>
        failAsRefusal(invoke(method, params, answered.await)),
      )
      if (reply) yield* send(reply)
      answered.openUnsafe()
    })

    let pendingBytes = 0
    let hasAnsweredPing = true
    socket.on('message', (frame: Buffer) => {
      const weight = Math.max(frame.length, MIN_FRAME_WEIGHT_BYTES)
      pendingBytes += weight
      if (pendingBytes > MAX_PENDING_BYTES) socket.pause()
      if (socket.readyState !== socket.OPEN) return
      Fiber.runIn(fork(answer(frame)), scope).addObserver(() => {
        pendingBytes -= weight
        if (pendingBytes <= MAX_PENDING_BYTES) socket.resume()
      })
    })
    socket.on('pong', () => {
      hasAnsweredPing = true
    })
    socket.on('close', hangUp).on('error', hangUp).resume()

    const keepAlive = Effect.sync(() => {
      if (!hasAnsweredPing && !socket.isPaused) return socket.terminate()
      hasAnsweredPing = false
      socket.ping()
    }).pipe(Effect.delay(PING_MS), Effect.forever)

    const reason = yield* Effect.flip(
      whileAuthorized(caller, Effect.raceFirst(Deferred.await(hungUp), keepAlive)),
    )
    closeWith(socket, reason)
  }, Effect.scoped)
