/** The tool `ask_user` makes a turn wait. The next message from the turn's principal becomes the tool's result, or
 * goes to the running call that has asked. */

import type { Envelope, EventData } from '@turnkeep/contracts'
import { withQuoted } from '@turnkeep/contracts'
import { type ActionRow, readOpenActions, type TurnRow, updateAction } from '@turnkeep/db'
import { truncate } from '@turnkeep/runtime'
import { z } from 'zod'
import { mayAnswerQuestion } from '../../access/permissions.ts'
import { endAction } from '../../core/actions/ending.ts'
import { defineGatewayTool, type GatewayTool, outsideChildren } from '../../core/actions/gateway-tool.ts'
import { wakeTurn } from '../../core/actions/waits.ts'
import { resumeCall } from '../../core/attempts/call-questions.ts'
import type { Feature } from '../../core/feature.ts'
import { appendMessage } from '../../core/intake/content.ts'
import { messageArrived } from '../../core/intake/receive.ts'
import { notifySender } from '../../core/transcript/notices.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'

const askUser: GatewayTool = defineGatewayTool({
  name: 'ask_user',
  description:
    'Ask the person a question and wait for their answer. Use it when you cannot go on without one.',
  input: z.object({
    question: z.string().min(1).max(4000),
    options: z.array(z.string().max(200)).max(10).optional().describe('Answers to suggest.'),
  }),
  effect: 'idempotent',
  // A client that asked for JSON could not handle a question in place of the reply.
  isOffered: (offer) => outsideChildren(offer) && !offer.turn.outputSchema,
  async run({ question, options = [] }, { conversation, turn, action, agent }) {
    await updateAction(conversation.db, action, {
      status: 'waiting',
      waitingFor: 'answer',
      waitMs: agent.answerTimeout,
    })
    await notifySender(conversation, turn.route, {
      type: 'question.asked',
      turnId: action.turnId,
      data: { actionId: action.id, text: question, options },
    })
    return 'waiting'
  },
})

/**
 * The live turn's open question, if this message answers it. An answer may arrive before the turn's status is
 * `waiting`.
 */
async function findQuestion(
  { db }: LockedConversation,
  live: TurnRow,
  { authority, route, lane, mode }: Envelope,
): Promise<ActionRow | undefined> {
  const isFromPersonAsked =
    mayAnswerQuestion(authority, live.authority) && route.surface === live.route.surface
  if (live.steps === 0 || !isFromPersonAsked || lane !== 'interactive' || mode === 'interrupt')
    return undefined
  return (await readOpenActions(db, live)).find((action) => action.waitingFor === 'answer')
}

async function answerQuestion(
  conversation: LockedConversation,
  turn: TurnRow,
  question: ActionRow,
  { text, excerpt, quoted, attachments = [] }: EventData<'message.user'>,
): Promise<void> {
  const resultText = excerpt
    ? `${truncate(text, excerpt.length)}\n\n[The answer goes on in its artifact.]`
    : text
  const artifacts = excerpt ? [excerpt.artifact, ...attachments] : attachments
  await endAction(
    conversation,
    question,
    { status: 'succeeded', text: withQuoted(resultText, quoted) },
    artifacts,
  )
  await wakeTurn(conversation, turn)
}

const takeAnswer = messageArrived.on(async ({ conversation, envelope, agent, open: [live] }) => {
  const question = live && (await findQuestion(conversation, live, envelope))
  if (!question) return undefined
  const answer = await appendMessage(conversation, live.id, envelope, agent)
  // A running call that has asked reads its answer from the transcript.
  await (question.atomic
    ? answerQuestion(conversation, live, question, answer)
    : resumeCall(conversation, live, question))
  return { turnId: live.id, seq: answer.seq }
})

/** Lets an agent ask its sender a question, and wait for the answer. */
export const questionsFeature: Feature = {
  tools: [askUser],
  hooks: [takeAnswer],
}
