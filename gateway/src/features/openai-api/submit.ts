/** Turns a client's chat into one message, chooses its conversation, and hands it to intake. */
import { randomUUID } from 'node:crypto'
import { type Mark, mergeMarks, outsideMark } from '@turnkeep/contracts'
import { Effect } from 'effect'
import { agentsOf, type Caller, chooseAgent } from '../../access/caller.ts'
import type { Api } from '../../core/api/handler.ts'
import type { Accepted, BeforeAccepting } from '../../core/intake/intake.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import { withoutConnectLinks } from '../connections/invitation.ts'
import { acceptMessage, type Message } from '../messages/send.ts'
import { type FittedChat, fitChat, roomForChat } from './history.ts'
import type { Chat, RequestHeaders } from './request.ts'
import { findFirstTry } from './retries.ts'
import { isSideRequest } from './side-requests.ts'

/** Who is asking, and what the request's headers say. */
export interface Client {
  caller: Caller
  headers: RequestHeaders
  /** This is a retry, and an earlier try may have been accepted. */
  mayBeAccepted: boolean
}

export interface Submission extends Chat {
  agent: string
  user: string | undefined
  outputSchema: string | undefined
  /** The mark of the conversations that the history was taken from. */
  mark?: Mark | undefined
  /** The message joins this conversation, unless `check` throws. */
  continues?: { conversationId: string; check: BeforeAccepting }
}

export interface Submitted extends Accepted {
  /** How many of the client's earlier messages the model does not get. */
  omitted: number
  /** The conversation was opened for this request, and no thread leads back to it. */
  isOwnConversation: boolean
}

const OWN_THREAD_PREFIX = 'completion-'

/** A `user` token is one person already, whatever Open WebUI calls them. */
export function userOf({ caller, headers }: Client, user: string | null | undefined): string | undefined {
  return user ?? (caller.principal.role === 'user' ? undefined : headers['X-OpenWebUI-User-Id'])
}

function contentOf(caller: Caller, { agent, earlier, last, outputSchema = '' }: Submission): Api<FittedChat> {
  if (earlier.length === 0) {
    const content = { text: last.text, ...(last.files.length > 0 && { attachments: last.files }) }
    return Effect.succeed({ content, omitted: 0 })
  }
  return ActiveConfig.use(({ config }) =>
    Effect.map(chooseAgent(agentsOf(caller, config), agent), (settings) => {
      const room = roomForChat(settings, config.limits) - Buffer.byteLength(JSON.stringify(outputSchema))
      return fitChat(earlier, last, { room, attachmentBytes: config.limits.attachmentBytes })
    }),
  )
}

/**
 * With `Turnkeep-Thread`, Turnkeep holds the history, and only the last message is read. Otherwise the request is a new
 * conversation that carries its own history, which a repeat with the same idempotency key finds again. A side request
 * is always a conversation of its own, and gets none of the agent's tools.
 */
export const submit: (client: Client, submission: Submission) => Api<Submitted> = Effect.fnUntraced(
  function* ({ caller, headers, mayBeAccepted }, submission) {
    const { agent, user, outputSchema, continues, last } = submission
    const id = headers['Idempotency-Key']
    const isSide =
      !continues && (Boolean(headers['Turnkeep-Task']) || isSideRequest(submission.earlier, last))
    const heldThread = isSide ? undefined : headers['Turnkeep-Thread']
    const isOwnConversation = !continues && heldThread === undefined
    // A streamed reply may have shown a link to connect, and the client sends that back as history.
    const earlier = (heldThread === undefined ? submission.earlier : []).map((each) => ({
      ...each,
      text: withoutConnectLinks(each.text),
    }))
    const { content, omitted } = yield* contentOf(caller, { ...submission, earlier })
    const address = continues
      ? { conversationId: continues.conversationId }
      : { agent, thread: heldThread ?? OWN_THREAD_PREFIX + (id ?? randomUUID()) }
    const message: Message = {
      ...address,
      ...content,
      ...(outputSchema && { outputSchema }),
      id,
      user,
      mode: 'followup',
    }
    // A client's tool can have read anything, such as a web page.
    const hasToolResults = earlier.some(({ role }) => role === 'tool')
    const accepted = yield* acceptMessage(isSide ? { ...caller, toolLists: [[]] } : caller, message, {
      readsReply: true,
      mark: hasToolResults ? mergeMarks(submission.mark, outsideMark('tool:client')) : submission.mark,
      check: continues?.check,
      findRepeated:
        mayBeAccepted && id === undefined
          ? (envelope) => findFirstTry(envelope, isOwnConversation ? OWN_THREAD_PREFIX : undefined)
          : undefined,
    })
    return { ...accepted, omitted, isOwnConversation }
  },
)
