/**
 * A tool may answer that its result will come later. It then posts the result to a callback URL, which this route
 * serves. The secret in the URL is the only credential, and the URL accepts one result.
 */

import { findAgent } from '@turnkeep/contracts'
import { findAction, findConversation, findTurn, hashJson, readAction, type TurnRow } from '@turnkeep/db'
import { MAX_RESULT_BYTES, presentWithinDeadline, resultLimit, resultOfBody } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { type Refusal, refuse } from '../../access/refusal.ts'
import { endAction } from '../../core/actions/ending.ts'
import { takeLateResult } from '../../core/actions/resolving.ts'
import { turnOf, wakeTurn } from '../../core/actions/waits.ts'
import type { Api } from '../../core/api/handler.ts'
import { checkCredential } from '../../core/api/refusal-limit.ts'
import type { Exchange } from '../../core/api/respond.ts'
import { jsonResponse } from '../../core/api/respond.ts'
import type { HttpRoute } from '../../core/api/route.ts'
import { readBody } from '../../core/api/route.ts'
import { CALLBACK_PATH } from '../../core/attempts/action-port.ts'
import { query, transaction } from '../../core/database/store.ts'
import { ActiveConfig, NodeInfo } from '../../core/node/node.ts'
import { changeTurn, type LockedConversation } from '../../core/turns/locked-conversation.ts'
import { findTokenOfTool } from '../connections/credentials.ts'

const receiveCallback: (exchange: Exchange) => Api<Response> = Effect.fnUntraced(function* (exchange) {
  const { id = '', secret = '' } = exchange.req.param()
  const { config, secrets } = yield* ActiveConfig
  const findCall = query(async (db) => {
    const action = await findAction(db, { workspaceId: null }, id)
    if (action?.callbackHashes.includes(hashJson(secret))) return action
    throw refuse('not_found', 'No call waits at this address. Use the URL exactly as it was given.')
  })
  const found = yield* checkCredential(exchange.env.incoming, findCall)
  const status = exchange.req.query('status') ?? 'succeeded'
  if (status !== 'succeeded' && status !== 'failed') {
    return yield* refuse('invalid_request', 'status: This must be "succeeded" or "failed".')
  }
  const tooLarge = (): Refusal =>
    refuse('too_large', `A result may have ${MAX_RESULT_BYTES} bytes. Send less.`)
  const body = yield* readBody(exchange, MAX_RESULT_BYTES, tooLarge)
  const result = resultOfBody(body, exchange.req.header('content-type') ?? '')
  if (status === 'failed') result.text = `Error: ${result.text}`

  // Masking can take long, so it comes before the transaction.
  const { workspaceId, turnId, conversationId } = found
  const [turn, conversation] = yield* query((db) =>
    Promise.all([
      findTurn(db, { workspaceId }, turnId),
      findConversation(db, { workspaceId }, conversationId),
    ]),
  )
  if (!turn || !conversation)
    return yield* refuse('not_found', 'The conversation of this call has been deleted.')
  const [{ principal }, { sealer }] = [turn.authority, yield* NodeInfo]
  const token = yield* query((db) => findTokenOfTool(db, { config, sealer }, { ...found, principal }))
  const presentation = {
    secrets: [...secrets, secret, ...(token ? [token] : []), ...(turn.givenCall?.sensitive?.values ?? [])],
    sensitive: found.sensitive,
    input: found.arguments ?? {},
    limit: resultLimit(findAgent(config, conversation.agent)),
  }
  const owner = { workspace: workspaceId, principal }
  const ending = yield* Effect.promise(() => presentWithinDeadline(status, result, presentation, owner))

  const recordResult = async (conversation: LockedConversation, turn: TurnRow): Promise<boolean> => {
    const action = await readAction(conversation.db, found)
    if (action.endedAt !== null) {
      // An action that has ended no longer has its sensitive arguments, so they cannot be masked in its result.
      const text =
        action.sensitive.length > 0 ? '(It is left out, because it may hold sensitive values.)' : ending.text
      return takeLateResult(conversation, turn, action, { status, text }, 'Its callback came late.')
    }
    await endAction(conversation, action, ending)
    await wakeTurn(conversation, turn)
    return true
  }
  const isRecorded = yield* transaction((tx) => changeTurn(tx, turnOf(found), recordResult))
  if (!isRecorded) return yield* refuse('conflict', 'This call already has its result. Send no more.')
  return jsonResponse(exchange, { actionId: found.id, status })
})

export const callbackRoute: HttpRoute = {
  method: 'POST',
  path: `${CALLBACK_PATH}/:id/:secret`,
  handle: receiveCallback,
  isPublic: true,
}
