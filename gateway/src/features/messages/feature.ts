import type { Feature } from '../../core/feature.ts'
import { sendMessage } from './send.ts'

/** Turns a message to the API into an envelope. */
export const messagesFeature: Feature<'messages.send'> = {
  handlers: { 'messages.send': sendMessage },
}
