import { quote } from '@turnkeep/contracts'
import { lockConversation, lockOpenTurns } from '@turnkeep/db'
import { Effect } from 'effect'
import { authorityOf } from '../../access/authority.ts'
import { mayCancelTurn } from '../../access/permissions.ts'
import { notFound, refuse } from '../../access/refusal.ts'
import type { Handlers } from '../../core/api/handler.ts'
import { transaction } from '../../core/database/store.ts'
import type { Feature } from '../../core/feature.ts'
import { openConversation, readInConversation } from '../../core/feed/conversations.ts'
import { Hooks } from '../../core/hooks.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { changeConversation } from '../../core/turns/locked-conversation.ts'
import { cancelTurns, findUntypedTurns } from './turns.ts'
import { idOf, listBackgroundWork, lockBackgroundWork, toBackgroundWork } from './work.ts'

const handlers: Handlers<'background.list' | 'background.stop'> = {
  'background.list': Effect.fnUntraced(function* (caller, { id }) {
    const { listenersOf } = yield* Hooks
    const work = yield* readInConversation(caller, id, (db, row) => listBackgroundWork(listenersOf, db, row))
    return { items: work.map(toBackgroundWork) }
  }),

  'background.stop': Effect.fnUntraced(function* (caller, { id, only, rootId }) {
    if (only !== undefined && rootId !== undefined)
      return yield* refuse('invalid_request', 'Give "only" or "rootId", but not both.')
    const visible = yield* openConversation(caller, id)
    const { config } = yield* ActiveConfig
    return yield* transaction(async (tx) => {
      const row = await lockConversation(tx.db, visible)
      if (!row) throw notFound('conversation', id)
      return changeConversation(tx, row, async (conversation) => {
        const firstTurns = (await lockOpenTurns(tx.db, row)).filter((turn) => turn.id === rootId)
        const stopping = { conversation, by: authorityOf(caller), config }
        const { work, stop } = await lockBackgroundWork(stopping)
        const named = work.filter((each) =>
          only === undefined
            ? rootId === undefined || each.lineage.root?.turnId === rootId
            : idOf(each) === only,
        )
        if (only !== undefined && named.length === 0)
          throw refuse(
            'not_found',
            `Nothing that goes on in this conversation has the id ${quote(only)}. It may have ended.`,
          )

        const chosen = named.filter(({ authority }) => mayCancelTurn(caller, authority))
        const isRefused =
          (chosen.length === 0 && named.length > 0) ||
          firstTurns.some(({ authority }) => !mayCancelTurn(caller, authority))
        if (isRefused) throw refuse('forbidden', 'Only whoever began this, or an operator, can stop it.')
        await stop(chosen)
        await cancelTurns(stopping, firstTurns)
        const goingOn = await listBackgroundWork(tx.listenersOf, tx.db, row)
        return { stopped: chosen.map(toBackgroundWork), goingOn: goingOn.map(toBackgroundWork) }
      })
    })
  }),
}

/** Lists and stops all that a conversation has set going. */
export const backgroundFeature: Feature<keyof typeof handlers> = { handlers, hooks: [findUntypedTurns] }
