/** Discord's gateway: sessions that replay on a resume, intents that blank content, and its close codes. */
import { randomUUID } from 'node:crypto'
import type { Server } from 'node:http'
import { type WebSocket, WebSocketServer } from 'ws'

const MESSAGE_CONTENT = 1 << 15
const PRIVILEGED = (1 << 1) | (1 << 8) | MESSAGE_CONTENT

interface Session {
  intents: number
  events: object[]
  socket: WebSocket | undefined
}

export function serveSocket(
  server: Server,
  world: { token: string; url: string; ready(): object; guild(): object },
) {
  const sessions = new Map<string, Session>()
  const wss = new WebSocketServer({ server })
  const gateway = {
    /** The privileged intents that are turned on in the portal. */
    granted: MESSAGE_CONTENT,
    rejectsResumes: false,
    heartbeatMs: 45_000,
    /** While this is pending, a new socket gets no hello. */
    gate: Promise.resolve(),
    identifies: [] as { intents: number }[],
    resumes: 0,
    open: () => [...sessions.values()].filter(({ socket }) => socket).length,
    waiting: () => wss.clients.size - gateway.open(),
    /** `blank` is what a session without the content intent gets. */
    dispatch(type: string, data: object, intent = 0, blank = data) {
      for (const session of sessions.values())
        if ((session.intents & intent) === intent)
          emit(session, type, session.intents & MESSAGE_CONTENT ? data : blank)
    },
    /** Without a code, as when the network fails. */
    drop(code?: number) {
      for (const session of sessions.values()) session.socket = undefined
      for (const socket of wss.clients) code ? socket.close(code) : socket.terminate()
    },
    /** Sockets stay open and say nothing more. */
    freeze() {
      for (const session of sessions.values()) session.socket = undefined
      for (const socket of wss.clients) socket.removeAllListeners('message')
    },
    /** Keeps new sockets waiting until the result is called. */
    shut() {
      let open = () => {}
      gateway.gate = new Promise((resolve) => {
        open = resolve
      })
      return open
    },
  }

  function emit(session: Session, t: string, d: object) {
    const event = structuredClone({ op: 0, t, d, s: session.events.length + 1 })
    session.events.push(event)
    session.socket?.send(JSON.stringify(event))
  }

  function identify(socket: WebSocket, { intents }: { intents: number }) {
    gateway.identifies.push({ intents })
    if (intents & PRIVILEGED & ~gateway.granted) return socket.close(4014)
    const [id, session] = [randomUUID(), { intents, events: [], socket }]
    sessions.set(id, session)
    emit(session, 'READY', { ...world.ready(), session_id: id, resume_gateway_url: `${world.url}/resume` })
    emit(session, 'GUILD_CREATE', world.guild())
  }

  function resume(socket: WebSocket, path: string, { session_id, seq }: { session_id: string; seq: number }) {
    gateway.resumes++
    const session = sessions.get(session_id)
    if (!session || gateway.rejectsResumes || !path.startsWith('/resume'))
      return socket.send(JSON.stringify({ op: 9, d: false }))
    if (seq > session.events.length) return socket.close(4007)
    session.socket = socket
    for (const event of session.events.slice(seq)) socket.send(JSON.stringify(event))
    emit(session, 'RESUMED', {})
  }

  wss.on('connection', async (socket, { url = '' }) => {
    socket.on('error', () => {})
    socket.on('close', (code) => {
      for (const [id, session] of sessions) {
        if (session.socket !== socket) continue
        session.socket = undefined
        if (code === 1000 || code === 1001) sessions.delete(id)
      }
    })
    socket.on('message', (data) => {
      const { op, d } = JSON.parse(String(data))
      if (op === 1) socket.send(JSON.stringify({ op: 11 }))
      else if (op !== 2 && op !== 6) socket.close(4001)
      else if (d.token !== world.token) socket.close(4004)
      else if (op === 2) identify(socket, d)
      else resume(socket, url, d)
    })
    await gateway.gate
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: gateway.heartbeatMs } }))
  })
  return gateway
}
