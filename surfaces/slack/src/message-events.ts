/** Hands Slack's message events to the gateway: new messages, changes and deletions. */
import type { SlackConfig, SurfaceContext } from '@turnkeep/contracts'
import { z } from 'zod'
import type { Api } from './api.ts'
import { lenient } from './attachments.ts'
import { Doubles } from './doubles.ts'
import { incomingMessage, isDirectChannel, isOwn, SlackMessage } from './messages.ts'

export const MessageEvent = z.object({
  team_id: z.string().optional(),
  event: SlackMessage.extend({
    type: z.enum(['message', 'app_mention']),
    channel: z.string(),
    /** With the subtype `message_changed`, the message as it now is. */
    message: lenient(SlackMessage),
    deleted_ts: lenient(z.string()),
  }),
})
export type MessageEvent = z.infer<typeof MessageEvent>

export class MessageEvents {
  readonly #api: Api
  readonly #context: SurfaceContext<SlackConfig>
  readonly #doubles: Doubles

  constructor(api: Api, context: SurfaceContext<SlackConfig>) {
    this.#api = api
    this.#context = context
    this.#doubles = new Doubles(api, context)
  }

  async process({ event, team_id: account }: MessageEvent): Promise<void> {
    const context = this.#context
    const reader = { api: this.#api, self: await this.#api.self(), commands: context.commands }
    const { channel, channel_type, subtype } = event
    const changed = subtype === 'message_changed' ? event.message : undefined
    // A deleted message that has replies stays as a tombstone.
    const deleted =
      changed?.subtype === 'tombstone' ? changed.ts : subtype === 'message_deleted' && event.deleted_ts
    if (deleted) return context.receiveDeletion({ id: deleted, channel, isDirect: isDirectChannel(channel) })

    const key = event.metadata?.event_payload?.key
    if (key && isOwn(event, reader.self)) this.#doubles.notice(event, key)
    const written = changed ? { ...changed, channel_type } : event
    const message = incomingMessage(reader, written, { channel, account })
    const { edited, user } = written
    if (!message || (edited?.user !== undefined && edited.user !== user)) return
    // Slack sends `app_mention` again for an edit.
    return changed || edited ? context.receiveChange(message) : context.receive(message)
  }
}
