import type { Arrival, Delivery, DeliveryStatus, WebhookSettings } from '@turnkeep/contracts'
import type { Generated } from 'kysely'

interface Stored {
  id: Generated<string>
  workspaceId: string
  createdAt: Generated<Date>
}

export interface OutboxTables {
  webhooks: Stored & { name: string; settings: WebhookSettings & { agent: string }; secret: string }
  arrivals: Stored &
    Omit<Arrival, 'repeats' | 'createdAt'> & { webhookId: string; repeats: Generated<number> }
  deliveries: Stored &
    Pick<Delivery, 'conversationId' | 'turnId' | 'surface' | 'address' | 'kind' | 'error'> & {
      position: Generated<string>
      key: string
      line: string
      agent: string | null
      recipient: string | null
      text: string
      parts: string[] | null
      files: Generated<string[]>
      approvalId: string | null
      edits: string | null
      promptId: string | null
      /** Without `id`, it may or may not be posted. Until it is settled, an edit of it may still be on its way. */
      draft: { key: string; id?: string; text: string; isSettled: boolean } | null
      receipts: Generated<string[]>
      /** `void` has nothing to say. */
      status: Generated<DeliveryStatus | 'drafting' | 'void'>
      nodeId: string | null
      attempt: Generated<number>
      inDoubt: Generated<boolean>
      failures: Generated<number>
      queuedAt: Generated<Date>
      dueAt: Generated<Date>
      endedAt: Date | null
    }
}
