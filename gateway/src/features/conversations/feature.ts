import type { Feature } from '../../core/feature.ts'
import { exportConversation } from './export.ts'
import { conversationHandlers } from './handlers.ts'

/** Lists, reads, titles, archives and exports conversations. */
export const conversationsFeature: Feature<keyof typeof conversationHandlers | 'conversations.export'> = {
  handlers: { ...conversationHandlers, 'conversations.export': exportConversation },
}
