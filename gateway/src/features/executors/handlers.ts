/** The operations that an executor calls. A gateway keeps no state for them, so each may go to another gateway. */
import {
  type executorOperations,
  findOfferExcess,
  messageOf,
  type OfferedTool,
  ToolName,
} from '@turnkeep/contracts'
import {
  beginExecutorCall,
  callsForExecutor,
  disconnectExecutor,
  findOffers,
  finishExecutorCall,
  type InstanceRef,
  listExecutors,
  saveOffer,
  touchExecutor,
} from '@turnkeep/db'
import { findToolSchemaError, remoteName } from '@turnkeep/runtime'
import { Effect, Latch } from 'effect'
import { type Caller, workspaceOf } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import { type Handlers, whileAuthorized } from '../../core/api/handler.ts'
import { largestRequest } from '../../core/api/input.ts'
import { query } from '../../core/database/store.ts'
import { Hints } from '../../core/hints/hints.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { executorHintKey } from './calling.ts'
import { toExecutors } from './listing.ts'

const instanceRefOf = ({ workspace, name }: Caller, instance: string): InstanceRef => ({
  workspaceId: workspace,
  name,
  instance,
})

const MAX_COPIES = 100
/** Every step of a turn reads them all. */
const MAX_DIFFERENT_OFFERS = 8

async function findToolProblem(
  executor: Caller,
  tool: OfferedTool,
  all: readonly OfferedTool[],
): Promise<string | undefined> {
  if (all.find(({ name }) => name === tool.name) !== tool) return 'Another tool has this name.'
  if (!ToolName.safeParse(remoteName(executor.name, tool.name)).success)
    return 'With the executor’s name before it, the name is longer than 64 characters.'
  try {
    const fault = await findToolSchemaError(tool, executor)
    return fault && `Its input is no JSON Schema (${fault}).`
  } catch (error) {
    return `Its input could not be compiled, because ${messageOf(error)}.`
  }
}

export const executorHandlers: Handlers<keyof typeof executorOperations> = {
  'executors.list': (caller, { workspace }) =>
    query(async (db) => ({
      items: toExecutors(await listExecutors(db, workspaceOf(caller, workspace))),
      next: null,
    })),

  'executors.offer': Effect.fnUntraced(function* (caller, { instance, tools }) {
    const offer = JSON.stringify(tools)
    const excess = findOfferExcess(offer)
    if (excess) return yield* refuse('too_large', `The list of tools ${excess}. Offer fewer.`)
    for (const tool of tools) {
      const problem = yield* Effect.promise(() => findToolProblem(caller, tool, tools))
      if (problem) return yield* refuse('invalid_request', `tools.${tool.name}: ${problem}`)
    }
    const ref = instanceRefOf(caller, instance)
    const known = yield* query((db) => findOffers(db, ref))
    if (known.reduce((sum, { copies }) => sum + copies, 0) >= MAX_COPIES)
      return yield* refuse('conflict', `This executor has ${MAX_COPIES} copies already, which is the limit.`)
    const others = known.filter((each) => each.copies > 0 && each.tools !== offer)
    if (others.length >= MAX_DIFFERENT_OFFERS)
      return yield* refuse(
        'conflict',
        `This executor’s copies offer ${MAX_DIFFERENT_OFFERS} different lists of tools already, which is the limit.`,
      )
    if (others.length > 0)
      yield* Effect.logWarning('Copies of an executor offer different tools', { executor: caller.name })
    yield* query((db) => saveOffer(db, { ...ref, tools: offer }))
    yield* Effect.logInfo('An executor has offered tools', { executor: caller.name, tools: tools.length })
    return { name: caller.name, largestRequest: largestRequest((yield* ActiveConfig).config) }
  }),

  'executors.take': Effect.fnUntraced(function* (caller, { instance, wait, ...wanted }) {
    const ref = instanceRefOf(caller, instance)
    const called = Latch.makeUnsafe()
    yield* (yield* Hints).listen('called', executorHintKey(ref), () => called.openUnsafe())
    if (!(yield* query((db) => touchExecutor(db, ref, wanted.limit > 0))))
      return yield* refuse('not_found', 'This process has offered nothing. Call executors.offer first.')
    const read = query((db) => callsForExecutor(db, ref, wanted))
    const first = yield* read
    if (first.calls.length + first.dropped.length > 0) return first
    yield* whileAuthorized(caller, Effect.timeoutOption(called.await, wait * 1000))
    return called.isOpen() ? yield* read : first
  }, Effect.scoped),

  'executors.begin': (caller, { instance, id }) =>
    query(async (db) => ({ run: await beginExecutorCall(db, instanceRefOf(caller, instance), id) })),

  'executors.finish': Effect.fnUntraced(function* (caller, { instance, id, outcome }) {
    yield* query((db) => finishExecutorCall(db, instanceRefOf(caller, instance), id, outcome))
    const hints = yield* Hints
    hints.publish({ kind: 'finished', key: id })
    return {}
  }),

  'executors.leave': (caller, { instance }) =>
    Effect.as(
      query((db) => disconnectExecutor(db, instanceRefOf(caller, instance))),
      {},
    ),
}
