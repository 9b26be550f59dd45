import type { Feature } from '../../core/feature.ts'
import { sendMessage } from './send.ts'

/** Accepts messages that are sent through the API. */
export const messagesFeature: Feature<'messages.send'> = {
  handlers: { 'messages.send': sendMessage },
}
