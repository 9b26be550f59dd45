/** A request to connect, and the link that answers it. */
import { type EventData, type Output, quote, withoutEndSlash } from '@turnkeep/contracts'
import { formatTime } from './text.ts'

export function describeConnectionRequest({
  source,
  personId,
  why,
}: EventData<'connection.requested'>): string {
  const reasons = { missing: 'is not connected', lapsed: 'has lapsed', scopes: 'must allow more' }
  return `Connection needed: ${personId === null ? 'the shared connection ' : ''}${quote(source)} ${reasons[why]}.`
}

export function describeClosedRequest({ source, status }: EventData<'connection.closed'>): string {
  const outcomes = {
    connected: 'is connected',
    declined: 'was not connected',
    expired: 'was not connected in time',
    cancelled: 'is no longer needed',
  }
  return `${quote(source)} ${outcomes[status]}.`
}

/** A server that does not know its own address is reached as this command reaches it. */
export const urlOfLink = (serverUrl: string, { url, path }: Output<'connections.link'>): string =>
  url ?? withoutEndSlash(serverUrl) + path

export const describeLink = ({ expiresAt }: Output<'connections.link'>): string =>
  `It works once, until ${formatTime(expiresAt)}. Show it to nobody else.`
