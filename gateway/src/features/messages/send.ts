/** The API as a surface: turns a `messages.send` request into an envelope, and hands it to intake. */
import {
  type Content,
  ENVELOPE_VERSION,
  type Envelope,
  type Input,
  type Mark,
  NO_LINEAGE,
  type Principal,
  principalId,
  privateTo,
  quote,
  type Receipt,
} from '@turnkeep/contracts'
import { ensurePerson, findConversation, findPersonId } from '@turnkeep/db'
import { findSchemaError } from '@turnkeep/runtime'
import { Effect } from 'effect'
import { authorityOf } from '../../access/authority.ts'
import { agentsOf, type Caller, chooseAgent } from '../../access/caller.ts'
import { mayWriteTo } from '../../access/permissions.ts'
import { notFound, refuse, unavailable } from '../../access/refusal.ts'
import { visibleTo } from '../../access/visibility.ts'
import type { Api } from '../../core/api/handler.ts'
import { liftDatabaseCall, query, Store } from '../../core/database/store.ts'
import { auditOpening, recordOpening } from '../../core/feed/audit.ts'
import { type Accepted, type BeforeAccepting, Intake } from '../../core/intake/intake.ts'
import { withTimezone } from '../../core/intake/timezone.ts'
import { ActiveConfig } from '../../core/node/node.ts'
import type { LockedConversation } from '../../core/turns/locked-conversation.ts'

export type Message = Omit<Input<'messages.send'>, keyof Content> & Content

type Address = Pick<Envelope, 'workspace' | 'conversation'> & { sender: Principal }

/**
 * If the caller speaks for a `user`, the sender is that person, with the role `user` whatever the caller's own role.
 * With `fromMemory`, it is the person who had that identity when this node last looked.
 */
function senderOf(
  caller: Caller,
  workspace: string,
  user: string | undefined,
  fromMemory = false,
): Api<Principal> {
  if (user === undefined) return Effect.succeed(caller.principal)
  const identity = { issuer: caller.name, user }
  return Store.use(({ sql, lastSeen }) =>
    liftDatabaseCall(async () => {
      const known = fromMemory ? await findPersonId(lastSeen, workspace, identity) : undefined
      const personId = known ?? (await ensurePerson(sql, workspace, identity))
      return { kind: 'person', personId, ...identity, role: 'user' }
    }),
  )
}

const identityMoved = unavailable('The user was linked to another person just now.')

/** Lets intake's own commit check a sender that came from memory. */
async function checkSender({ remembered, row }: LockedConversation, sender: Principal): Promise<void> {
  if (
    sender.kind === 'person' &&
    (await findPersonId(remembered, row.workspaceId, sender)) !== sender.personId
  )
    throw identityMoved
}

const addressOfConversation = Effect.fnUntraced(function* (
  caller: Caller,
  id: string,
  { agent, user }: Message,
) {
  const row = yield* query((db) => findConversation(db, visibleTo(caller, 'conversation'), id))
  if (!row) return yield* notFound('conversation', id)
  const sender = yield* senderOf(caller, row.workspaceId, user)
  if (!mayWriteTo(sender, row.audience)) return yield* notFound('conversation', id)
  if (agent !== undefined && agent !== row.agent) {
    return yield* refuse(
      'invalid_request',
      `agent: This conversation is with ${quote(row.agent)}. Leave "agent" out.`,
    )
  }
  if (user === undefined) yield* auditOpening(caller, row)
  return { workspace: row.workspaceId, sender, conversation: { id: row.id } } satisfies Address
})

const addressOfThread = Effect.fnUntraced(function* (caller: Caller, thread: string, message: Message) {
  const { name: agent, workspace } = yield* chooseAgent(
    agentsOf(caller, (yield* ActiveConfig).config),
    message.agent,
  )
  const sender = yield* senderOf(caller, workspace, message.user, true)
  const isPerson = sender.kind === 'person'
  const issuer = isPerson ? sender.issuer : sender.name
  const key = ['api', issuer, principalId(sender), agent, thread]
  const audience = isPerson ? privateTo(sender.personId) : 'workspace'
  return { workspace, sender, conversation: { key, agent, audience, issuer, thread } } satisfies Address
})

const checkSchema = Effect.fnUntraced(function* (schema: string, caller: Caller) {
  const schemaError = yield* findSchemaError(schema, caller).pipe(
    Effect.catchTag('SchemaCheckFailed', ({ reason, isBusy }) =>
      isBusy
        ? unavailable('The server is too busy to check the schema.')
        : refuse(
            'invalid_request',
            `The schema for the output could not be compiled, because ${reason}. Simplify it.`,
          ),
    ),
  )
  if (schemaError)
    return yield* refuse('invalid_request', `The schema for the output is not valid: ${schemaError}.`)
})

/** The source of a sender's envelopes, within which their messages' ids count. */
export const sourceNameOf = (sender: Principal): string => `api ${principalId(sender)}`

export interface AcceptOptions {
  /** The caller goes on to follow the conversation in the same request. */
  readsReply: boolean
  /** What the writers of the message's `history` had read. */
  mark?: Mark | undefined
  /** Runs in intake's commit, and can refuse the message by throwing. */
  check?: BeforeAccepting | undefined
  /** For a message with no `id` that may have been accepted already. What it finds stands for this message. */
  findRepeated?: ((envelope: Envelope) => Api<Accepted | undefined>) | undefined
}

export const acceptMessage: (caller: Caller, message: Message, options: AcceptOptions) => Api<Accepted> =
  Effect.fnUntraced(
    function* (caller, message, { readsReply, mark, check, findRepeated }) {
      const { thread = '', conversationId, agent: _, id, user, mode, timezone, ...content } = message
      if (caller.principal.role === 'user' && (user !== undefined || content.context !== undefined)) {
        return yield* refuse(
          'forbidden',
          'A "user" token speaks only for itself. Leave out "user" and "context".',
        )
      }
      if (content.outputSchema) yield* checkSchema(content.outputSchema, caller)
      const { sender, ...address } = yield* conversationId === undefined
        ? addressOfThread(caller, thread, message)
        : addressOfConversation(caller, conversationId, message)
      const envelope: Envelope = {
        version: ENVELOPE_VERSION,
        ...address,
        authority: { ...authorityOf(caller), principal: sender },
        source: { name: sourceNameOf(sender), id },
        route: { surface: 'api' },
        lane: 'interactive',
        mode,
        content,
        ...(mark && { lineage: { ...NO_LINEAGE, mark } }),
      }
      const repeated = findRepeated && (yield* findRepeated(envelope))
      if (repeated) return repeated
      return yield* (yield* Intake).accept(withTimezone(envelope, timezone), async (conversation) => {
        if (user !== undefined) await checkSender(conversation, sender)
        await check?.(conversation)
        if (readsReply) await recordOpening(conversation.buffered, caller, conversation.row)
      })
    },
    // The failed check has put the identity's new owner into this node's memory.
    (accepting) =>
      Effect.catchIf(
        accepting,
        (error) => error === identityMoved,
        () => accepting,
      ),
  )

export function sendMessage(caller: Caller, message: Message): Api<Receipt> {
  return Effect.map(acceptMessage(caller, message, { readsReply: false }), ({ receipt }) => receipt)
}
