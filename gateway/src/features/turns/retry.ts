/**
 * A retry sends the turn's messages again, as one new message with a new turn. The model sees what the first turn did,
 * and none of that turn's tool calls is run again for it.
 */
import { type Attachment, actsAs, type Input, type Receipt } from '@turnkeep/contracts'
import { findArtifact, readSentMessages, type Sql, type TurnRow } from '@turnkeep/db'
import { INPUT_DROPPING_ERRORS } from '@turnkeep/runtime'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { speaksFor } from '../../access/permissions.ts'
import { refuse } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Api } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import { readTurn } from '../../core/feed/turns.ts'
import { type Message, sendMessage } from '../messages/send.ts'

async function rebuildMessage(db: Sql, caller: Caller, turn: TurnRow): Promise<Message | undefined> {
  const messages = await readSentMessages(db, turn)
  if (messages.length === 0) return undefined
  // A history that the client sent is in the prompt already, unless the turn's input never got there or was dropped.
  const isDropped = turn.steps === 0 && turn.error !== null && INPUT_DROPPING_ERRORS.includes(turn.error.code)
  const history = isDropped || turn.startedAttempt === 0 ? messages[0]?.history : undefined
  const filesInPrompt = history
    ? 0
    : (messages[0]?.history ?? []).reduce((sum, { files = 0 }) => sum + files, 0)
  const refs = messages.flatMap((message) => message.attachments ?? []).slice(filesInPrompt)
  const attachments: Attachment[] = []
  for (const { id, name, mediaType } of refs) {
    const artifact = await findArtifact(db, visibleTo(caller, 'conversation'), id)
    if (artifact) attachments.push({ name, mediaType, data: Buffer.from(artifact.data).toString('base64') })
  }
  const text = messages.map((message) => message.text).join('\n\n')
  return {
    text,
    ...(history && { history }),
    attachments,
    // A `user` token may not send a context, so its retry goes without the one that an application sent.
    context: caller.principal.role === 'user' ? undefined : messages.at(-1)?.context,
    outputSchema: turn.outputSchema ?? undefined,
    // A person may have moved since, and intake knows their present zone.
    timezone: turn.authority.principal.kind === 'person' ? undefined : turn.lineage.timezone,
  }
}

export const retryTurn: (caller: Caller, input: Input<'turns.retry'>) => Api<Receipt> = Effect.fnUntraced(
  function* (caller, input) {
    const turn = yield* readTurn(caller, input.id)
    const {
      id,
      conversationId,
      authority: { principal },
      status,
    } = turn
    const isOwn = actsAs(caller.principal, principal)
    const user = speaksFor(caller, principal) ? principal.user : undefined
    // An operator's retry would run someone else's words with an operator's rights.
    if (!isOwn && user === undefined)
      return yield* refuse('forbidden', 'Only whoever asked for a turn can retry it.')
    if (status !== 'failed' && status !== 'cancelled') {
      return yield* refuse(
        'conflict',
        `This turn is ${status}. Only a failed or cancelled one can be retried.`,
      )
    }
    const wasSentToApi = turn.route.surface === 'api' && turn.lane === 'interactive'
    const message = wasSentToApi ? yield* query((db) => rebuildMessage(db, caller, turn)) : undefined
    if (!message) {
      return yield* refuse(
        'conflict',
        'This turn did not begin with a message to the API. Start it as before.',
      )
    }
    return yield* sendMessage(caller, {
      ...message,
      conversationId,
      user,
      id: `retry of ${id}`,
      mode: 'followup',
    })
  },
)
