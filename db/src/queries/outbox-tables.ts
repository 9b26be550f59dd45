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
      agent: string
      text: string
      parts: string[] | null
      receipts: Generated<string[]>
      status: Generated<DeliveryStatus>
      nodeId: string | null
      attempt: Generated<number>
      inDoubt: Generated<boolean>
      failures: Generated<number>
      queuedAt: Generated<Date>
      dueAt: Generated<Date>
      endedAt: Date | null
    }
}
