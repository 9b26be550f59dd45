import { randomUUID } from 'node:crypto'
import { lockTurn } from '@turnkeep/db'
import type { Feature } from '../../core/feature.ts'
import { appendMessage } from '../../core/intake/content.ts'
import { addTurn, messageArrived } from '../../core/intake/receive.ts'
import { findCommand } from './commands.ts'

/** A command gets a turn like any message, so that every surface reads its reply in the usual way. */
const answerCommand = messageArrived.on(async (incoming) => {
  const { conversation, envelope, agent } = incoming
  const command = envelope.lane === 'interactive' ? findCommand(envelope.content.text) : undefined
  if (!command) return undefined
  const turnId = randomUUID()
  const { seq } = await appendMessage(conversation, turnId, envelope, agent)
  const { authority: by } = envelope
  const reply = await command.run({ ...incoming, by, sender: by.principal, turnId, argument: command.given })
  const purpose = reply === null ? 'compact' : 'reply'
  await addTurn(
    incoming,
    { id: turnId, firstSeq: seq, mode: 'followup', purpose, pending: [], inputBytes: 0 },
    { enqueue: reply === null },
  )
  const turn =
    reply !== null && (await lockTurn(conversation.db, { id: turnId, workspaceId: envelope.workspace }))
  if (turn) await conversation.move(turn, { type: 'answered', reply })
  return { turnId, seq }
})

/** Answers `/stop`, `/new`, `/status` and the other commands, without a model. */
export const commandsFeature: Feature = {
  hooks: [answerCommand],
}
