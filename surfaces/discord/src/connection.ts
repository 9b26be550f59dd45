/**
 * One WebSocket connection, from opening to closing. The SDK speaks the protocol. `listen.ts` decides on
 * reconnecting.
 */
import {
  type APIGatewayBotInfo,
  GatewayCloseCodes,
  type GatewayDispatchPayload,
  type GatewayReadyDispatchData,
} from '@discordjs/core'
import {
  CloseCodes,
  DefaultWebSocketManagerOptions,
  WebSocketShardEvents as Event,
  type SessionInfo,
  WebSocketShard,
  type WebSocketShardDestroyOptions,
  WebSocketShardDestroyRecovery,
} from '@discordjs/ws'
import { type OpenSocket, routeNextRequest } from './proxy.ts'

const HANDSHAKE_TIMEOUT_MS = 15_000
/**
 * Without this limit the SDK would wait forever for the answer to a resume. It must be longer than the handshake's.
 */
const SETUP_TIMEOUT_MS = 45_000

export interface ConnectionOptions {
  token: string
  intents: number
  gateway: APIGatewayBotInfo
  /** The session to resume. Without one, the socket starts a new session, once. */
  session: SessionInfo | undefined
  /** Set if the process has a proxy. */
  openSocket?: OpenSocket | undefined
  /** Called before the session's first event. `ready` is left out for a resumed session. */
  onReady(ready?: GatewayReadyDispatchData): void
  onEvent(event: GatewayDispatchPayload): void
}

export interface CloseResult {
  code: number | undefined
  reason: string
  /** Set if the session can still be resumed. */
  session: SessionInfo | undefined
}

export function connect(connection: ConnectionOptions, signal: AbortSignal): Promise<CloseResult> {
  const { token, intents, gateway: gatewayInformation } = connection
  let { session } = connection
  let failure: string | undefined
  let isOpen = false
  let isOver = false

  return new Promise((resolve) => {
    /** The SDK calls `destroy` whenever a connection ends, and would then reconnect every half second forever. */
    class Socket extends WebSocketShard {
      override async destroy({ code, reason, recover }: WebSocketShardDestroyOptions = {}): Promise<void> {
        if (isOver) return
        isOver = true
        clearTimeout(deadline)
        signal.removeEventListener('abort', stop)
        const isResumable =
          recover === WebSocketShardDestroyRecovery.Resume && code !== GatewayCloseCodes.SessionTimedOut
        resolve({
          code,
          reason: failure ?? reason ?? `code ${code}`,
          session: isResumable ? session : undefined,
        })
        await super.destroy({ code: isResumable ? CloseCodes.Resuming : CloseCodes.Normal })
      }
    }

    const socket = new Socket(
      {
        options: {
          ...DefaultWebSocketManagerOptions,
          token,
          intents,
          gatewayInformation,
          shardCount: 1,
          // The SDK reads this only as an argument of its socket's constructor.
          get handshakeTimeout() {
            if (connection.openSocket) routeNextRequest(connection.openSocket)
            return HANDSHAKE_TIMEOUT_MS
          },
          helloTimeout: null,
          readyTimeout: null,
        },
        retrieveSessionInfo: () => session ?? null,
        updateSessionInfo(_, info) {
          session = info ?? session
        },
        // If this settles, the SDK identifies, even on a socket that is being closed.
        waitForIdentify: () => (signal.aborted ? new Promise(() => undefined) : Promise.resolve()),
      },
      0,
    )
    const deadline = setTimeout(
      () => socket.destroy({ reason: 'No answer in time' }),
      SETUP_TIMEOUT_MS,
    ).unref()

    /**
     * Closes only an open socket: during a handshake the SDK would leave the socket open, and its errors unhandled.
     */
    function stop(): void {
      resolve({ code: undefined, reason: 'Stopped', session: undefined })
      if (isOpen) void socket.destroy()
    }
    function ready(details?: GatewayReadyDispatchData): void {
      clearTimeout(deadline)
      try {
        if (!signal.aborted) connection.onReady(details)
      } catch (error) {
        void socket.destroy({ reason: `Its greeting could not be read: ${error}` })
      }
    }
    function fail(error: Error): void {
      failure ??= error.message
    }

    signal.addEventListener('abort', stop)
    socket.on(Event.Hello, () => {
      isOpen = true
      // The SDK starts its heartbeat after this event, and `destroy` must find that to stop it.
      if (signal.aborted) queueMicrotask(stop)
    })
    socket.on(Event.Ready, ready).on(Event.Resumed, ready).on(Event.Dispatch, connection.onEvent)
    socket.on(Event.Error, fail).on(Event.SocketError, fail)
    socket.connect().catch(fail)
  })
}
