/** Which conversation a message on a surface belongs to, and with which agent. */
import {
  type Audience,
  addressOf,
  type Envelope,
  type Place,
  type PlaceKind,
  privateTo,
  type SurfaceConfig,
  type SurfaceEvent,
} from '@turnkeep/contracts'
import { isListed } from '../../access/surface-lists.ts'
import type { OpenedSurface } from './opened.ts'
import type { Person } from './senders.ts'

export function replyPlace(
  { replyIn }: SurfaceConfig,
  { id, channel, thread, isDirect }: SurfaceEvent & { id: string },
): Place {
  return { channel, thread: thread ?? (!isDirect && replyIn === 'thread' ? id : undefined) }
}

function agentFor(
  { settings, agent }: OpenedSurface,
  { account = '', channel, thread, isDirect }: SurfaceEvent,
): string {
  const kind: PlaceKind = isDirect ? 'dm' : thread ? 'thread' : 'channel'
  const route = settings.routes.find(
    (rule) =>
      isListed(rule.account ?? ['*'], account) &&
      isListed(rule.channel ?? ['*'], channel) &&
      isListed(rule.kind ?? ['*'], kind),
  )
  return route?.agent ?? agent
}

export function audienceAt(
  { issuer }: OpenedSurface,
  { channel, thread, isDirect, isPrivateThread }: SurfaceEvent,
  sender: Person,
): Audience {
  if (isDirect) return privateTo(sender.personId)
  return `channel:${issuer}/${isPrivateThread ? addressOf({ channel, thread }) : channel}`
}

/** A thread keeps the agent that it began with. A DM or channel whose route changes starts a new conversation. */
export function conversationAt(
  opened: OpenedSurface,
  happening: SurfaceEvent,
  place: Place,
  sender: Person,
): Extract<Envelope['conversation'], { key: unknown }> {
  const { issuer } = opened
  const [agent, audience, thread] = [
    agentFor(opened, happening),
    audienceAt(opened, happening, sender),
    addressOf(place),
  ]
  return { key: [issuer, audience, thread, place.thread ? '' : agent], agent, audience, issuer, thread }
}
