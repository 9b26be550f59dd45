import type { Arrival, Authority, Delivery, DeliveryStatus, WebhookSettings } from '@turnkeep/contracts'
import type { Generated } from 'kysely'

interface Stored {
  id: Generated<string>
  workspaceId: string
  createdAt: Generated<Date>
}

export interface OutboxTables {
  webhooks: Stored & {
    name: string
    /** `makerAgents` are the agents of the token that made the webhook. Without them, it reaches every agent. */
    settings: WebhookSettings & { agent: string; makerAgents?: Authority['agents'] }
    secret: string
    sealedSecret: string | null
  }
  arrivals: Stored &
    Omit<Arrival, 'repeats' | 'createdAt'> & { webhookId: string; repeats: Generated<number> }
  arrivalBodies: { workspaceId: string; webhookId: string; bodyHash: string; deliveryId: string }
  deliveries: Stored &
    Pick<Delivery, 'conversationId' | 'turnId' | 'surface' | 'address' | 'kind' | 'error'> & {
      position: Generated<string>
      /** Unique in the workspace, so that one cause queues one delivery. */
      key: string
      /** Deliveries with the same line, usually a conversation's id, are sent one at a time in order of `position`. */
      line: string
      agent: string | null
      recipient: string | null
      text: string
      parts: string[] | null
      files: Generated<string[]>
      approvalId: string | null
      /** The id of the delivery whose card this one updates. */
      edits: string | null
      /** The platform's id of the message that is being answered, until its working indicator is removed. */
      promptId: string | null
      /**
       * The streamed draft. Without `id`, it may or may not be posted. Until `isSettled`, an edit may still be in
       * flight.
       */
      draft: { key: string; id?: string; text: string; isSettled: boolean } | null
      /** The platform's id of each part that is posted. */
      receipts: Generated<string[]>
      /** `drafting` while the turn runs. `void` if there turned out to be nothing to post. */
      status: Generated<DeliveryStatus | 'drafting' | 'void'>
      /** The node that has claimed the delivery. Each claim raises `attempt`, which fences that node's writes. */
      nodeId: string | null
      attempt: Generated<number>
      /** The next part may have been posted already, so it must be searched for before it is sent. */
      inDoubt: Generated<boolean>
      failures: Generated<number>
      queuedAt: Generated<Date>
      dueAt: Generated<Date>
      endedAt: Date | null
    }
}
