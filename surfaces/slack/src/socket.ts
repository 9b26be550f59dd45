/** Socket Mode. The SDK's own reconnection is off: it hides an outage, and its failure is an unhandled rejection. */
import { SocketModeClient } from '@slack/socket-mode'
import type { SlackConfig, SurfaceContext } from '@turnkeep/contracts'
import { clientOptions, silentLogger, timeoutSignal } from './api.ts'
import { messageOf, toSurfaceError } from './errors.ts'
import type { Inbox } from './inbox.ts'
import { proxiedSocket } from './proxy.ts'

/** If two sockets in a row close sooner than this, listening fails and the gateway's back-off takes over. */
const MIN_STABLE_CONNECTION_MS = 10_000

interface Envelope {
  ack(body?: object): Promise<void>
  body: unknown
}

export interface SocketOwner {
  context: SurfaceContext<SlackConfig>
  inbox: Inbox
  onChange(isConnected: boolean): void
}

class Client extends SocketModeClient {
  /** Nothing awaits this in the SDK, so a frame that it cannot read would end the process. */
  protected override async onWebSocketMessage(
    ...frame: Parameters<SocketModeClient['onWebSocketMessage']>
  ): Promise<void> {
    await super.onWebSocketMessage(...frame).catch(() => {})
  }
}

async function acknowledge({ context, inbox }: SocketOwner, { ack, body }: Envelope): Promise<void> {
  try {
    await ack(await inbox.take(body))
  } catch (error) {
    context.warn(`An event from Slack was not acknowledged: ${messageOf(error)}`)
  }
}

/** Opens a socket, and resolves when it has closed. */
async function runSocket(owner: SocketOwner, signal: AbortSignal): Promise<void> {
  const { appToken = '', apiUrl } = owner.context.options
  const opening = timeoutSignal(signal)
  const proxied = owner.context.openSocket && proxiedSocket(owner.context.openSocket)
  const client = new Client({
    appToken,
    dispatcher: proxied?.dispatcher,
    autoReconnectEnabled: false,
    clientPingTimeout: 15_000,
    logger: silentLogger,
    clientOptions: clientOptions(apiUrl, opening),
  })
  const closed = new Promise((resolve) => client.once('disconnected', resolve))
  const close = (): void => void client.disconnect()
  client.on('slack_event', (envelope: Envelope) => void acknowledge(owner, envelope))
  signal.addEventListener('abort', close)
  opening.addEventListener('abort', close)
  try {
    await client.start().catch((error: unknown) => {
      if (proxied?.failure) throw new Error(`Slack’s socket did not open: ${proxied.failure.message}.`)
      // The SDK rejects with nothing when the socket closes before its greeting.
      if (error === undefined || opening.aborted) throw new Error('Slack’s socket did not open.')
      throw toSurfaceError('apps.connections.open', error)
    })
    opening.removeEventListener('abort', close)
    owner.onChange(true)
    await closed
  } finally {
    opening.removeEventListener('abort', close)
    signal.removeEventListener('abort', close)
    proxied?.destroy()
  }
}

/** Slack renews its sockets every few hours, so one that closes is replaced at once. */
export async function keepSocket(owner: SocketOwner, signal: AbortSignal): Promise<void> {
  let wasBrief = false
  while (!signal.aborted) {
    const began = performance.now()
    await runSocket(owner, signal)
    if (signal.aborted) return
    const isBrief = performance.now() - began < MIN_STABLE_CONNECTION_MS
    if (isBrief && wasBrief)
      throw new Error('Slack keeps closing the socket. Check that Socket Mode is on in the app’s settings.')
    wasBrief = isBrief
    owner.onChange(false)
  }
}
