/**
 * `previous_response_id`. After a conversation's latest response, the message joins that conversation. After an earlier
 * one, as when a client regenerates a reply or passes over a failed request, it opens a new conversation, whose history
 * is the chat up to that response. Either way the model sees nothing that a later request brought.
 */
import {
  type Attachment,
  type EventData,
  MAX_ATTACHMENTS,
  markToPassOn,
  mergeMarks,
  type TranscriptEvent,
} from '@turnkeep/contracts'
import {
  findArtifact,
  findNextMessage,
  hasHandedOff,
  readEventsBefore,
  type Sql,
  type StoredReply,
} from '@turnkeep/db'
import { Effect } from 'effect'
import type { Caller } from '../../access/caller.ts'
import { refuse } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Api } from '../../core/api/handler.ts'
import { query } from '../../core/database/store.ts'
import type { BeforeAccepting } from '../../core/intake/intake.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { fileOmitted, OMISSION_NOTE } from './history.ts'
import { type ClientMessage, textMessage } from './parts.ts'
import { withdrawQuestion } from './questions.ts'
import { questionText } from './reply.ts'
import { isFromAsker, openResponse } from './stored-responses.ts'
import { type Client, type Submission, type Submitted, submit } from './submit.ts'

const MAX_EVENTS_COPIED = 2000

/** A response is continued only in the name of whoever asked for it. An application need not repeat their `user`. */
function userWhoContinues(
  caller: Caller,
  previous: StoredReply,
  user: string | undefined,
): Api<string | undefined> {
  if (isFromAsker(caller, user, previous)) return Effect.succeed(user)
  const { principal } = previous
  const implied = user === undefined && principal.kind === 'person' ? principal.user : undefined
  if (isFromAsker(caller, implied ?? user, previous)) return Effect.succeed(implied)
  return refuse('forbidden', 'previous_response_id: That response was given to someone else.')
}

/** A message of the transcript as the client sent it: its history, and then itself. `files` has the bytes at hand. */
function toClientMessages(
  { text, history = [], attachments = [] }: EventData<'message.user'>,
  files: ReadonlyMap<string, Attachment>,
): ClientMessage[] {
  const unassigned = [...attachments]
  return [...history, { role: 'user', text, files: attachments.length }].map((entry) => {
    const own = unassigned.splice(0, entry.files ?? 0)
    return {
      role: entry.role,
      text: entry.text,
      files: own.flatMap(({ id }) => files.get(id) ?? []),
      problems: own.flatMap(({ id, name }) => (files.has(id) ? [] : [fileOmitted(name)])),
    }
  })
}

/** By artifact id, the newest attachments that one message can hold. */
async function readNewestFiles(
  db: Sql,
  caller: Caller,
  events: TranscriptEvent[],
  maxBytes: number,
): Promise<Map<string, Attachment>> {
  const refs = events.flatMap((event) =>
    event.type === 'message.user' ? (event.data.attachments ?? []) : [],
  )
  const files = new Map<string, Attachment>()
  let room = maxBytes
  for (const { id, name, mediaType, bytes } of refs.slice(-MAX_ATTACHMENTS).reverse()) {
    room -= bytes
    if (room < 0) break
    const artifact = await findArtifact(db, visibleTo(caller, 'conversation'), id)
    if (artifact) files.set(id, { name, mediaType, data: Buffer.from(artifact.data).toString('base64') })
  }
  return files
}

/** The messages and replies up to the response, without tool calls. */
async function readChat(
  db: Sql,
  caller: Caller,
  response: StoredReply,
  maxBytes: number,
): Promise<ClientMessage[]> {
  const { conversationId: id, workspaceId, seq, replySeq, freshAfter } = response
  if (freshAfter > seq)
    throw refuse(
      'conflict',
      'previous_response_id: That conversation has been started afresh with /new since.',
    )
  const page = await readEventsBefore(
    db,
    { id, workspaceId },
    {
      before: (replySeq ?? seq) + 1,
      limit: MAX_EVENTS_COPIED,
      types: ['message.user', 'message.assistant', 'question.asked'],
    },
  )
  // A later message can arrive before the reply does.
  const events = page.events.filter(
    (event) =>
      event.seq > freshAfter && (event.type !== 'message.user' || (event.seq <= seq && !event.data.source)),
  )
  const files = await readNewestFiles(db, caller, events, maxBytes)
  const messages = events.flatMap((event) => {
    if (event.type === 'message.user') return toClientMessages(event.data, files)
    if (event.type === 'question.asked') return [textMessage('assistant', questionText(event.data))]
    return event.type === 'message.assistant' ? [textMessage('assistant', event.data.text)] : []
  })
  const isCut = page.more && (page.events[0]?.seq ?? 0) > freshAfter
  return isCut ? [OMISSION_NOTE, ...messages] : messages
}

const branch = Effect.fnUntraced(function* (client: Client, submission: Submission, previous: StoredReply) {
  const { attachmentBytes } = (yield* ActiveConfig).config.limits
  const chat = yield* query((db) => readChat(db, client.caller, previous, attachmentBytes))
  if (previous.isOpenQuestion) yield* withdrawQuestion(client.caller, previous.turnId)
  const mark = markToPassOn(mergeMarks(submission.mark, previous.mark))
  return yield* submit(client, { ...submission, earlier: [...chat, ...submission.earlier], mark })
})

const notLatest = refuse('conflict', 'A later message has followed that response.')

export const submitAfter: (client: Client, submission: Submission, previousId: string) => Api<Submitted> =
  Effect.fnUntraced(function* (client, given, previousId) {
    const previous = yield* openResponse(client.caller, previousId)
    const submission = { ...given, user: yield* userWhoContinues(client.caller, previous, given.user) }
    const branching = branch(client, submission, previous)
    const conversation = { id: previous.conversationId, workspaceId: previous.workspaceId }
    // After a handoff, a client goes on naming the agent that it began with.
    const isSameAgent =
      previous.agent === given.agent || (yield* query((db) => hasHandedOff(db, conversation, given.agent)))
    // A message with a schema never answers a question, so it would wait behind the turn that asked.
    if (!isSameAgent || (previous.isQuestion && given.outputSchema)) return yield* branching

    // This runs in intake's commit, so of two requests that name the same response, only one joins its conversation.
    const check: BeforeAccepting = async ({ db, row }) => {
      const next = await findNextMessage(db, row, previous.seq)
      const isRepeat = next?.id === client.headers['Idempotency-Key']
      if (next && !isRepeat) throw notLatest
    }
    const continues = { conversationId: previous.conversationId, check }
    return yield* Effect.catchIf(
      submit(client, { ...submission, continues }),
      (error) => error === notLatest,
      () => branching,
    )
  })
