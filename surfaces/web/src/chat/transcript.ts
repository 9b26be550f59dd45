/** The end of a conversation, kept current. Earlier pages are read only when asked for. */
import type { FollowUpdate } from '@turnkeep/client'
import type { List, TranscriptEvent } from '@turnkeep/contracts'
import { useEffect, useEffectEvent, useReducer, useState } from 'react'
import { noticeSignOut } from '../api/cache.ts'
import { client } from '../api/client.ts'
import { reportConnection, useConnected } from '../api/connection.ts'
import { useVisible } from '../api/visibility.ts'
import { type OpenTurn, turnsAfter } from './rows.ts'

const PAGE = 200

interface State {
  id: string | undefined
  events: TranscriptEvent[]
  /** The cursor of the page before `events`, if there is one. */
  earlier: string | null
  turns: OpenTurn[]
  /** `turns` already holds the events up to here. Null until the first snapshot. */
  snapshotSeq: number | null
  /** What the model is writing. */
  provisional?: { turnId: string; text: string }
  error?: unknown
}

type Change =
  | FollowUpdate
  | { kind: 'open'; id: string | undefined }
  | { kind: 'tail' | 'earlier'; page: List<TranscriptEvent> }
  | { kind: 'failed'; error: unknown }

const opened = (id: string | undefined): State => ({
  id,
  events: [],
  earlier: null,
  turns: [],
  snapshotSeq: null,
})

/** A `user` is not sent `model.response`, and learns from what follows it that the call is over. */
function endsWriting(event: TranscriptEvent): boolean {
  if (event.type === 'model.response') return event.data.toolCalls.length > 0
  return /^(turn|action|approval|connection)\./.test(event.type) || event.type === 'message.assistant'
}

function reduce(state: State, change: Change): State {
  switch (change.kind) {
    case 'open':
      return opened(change.id)
    case 'tail':
      return { ...state, events: change.page.items, earlier: change.page.next }
    case 'earlier':
      // Only the page that ends right before the first event fits.
      if (change.page.items.some(({ seq }) => seq >= (state.events[0]?.seq ?? 0))) return state
      return { ...state, events: [...change.page.items, ...state.events], earlier: change.page.next }
    case 'snapshot':
      return {
        ...state,
        turns: change.snapshot.openTurns,
        snapshotSeq: change.snapshot.lastSeq,
        error: undefined,
      }
    case 'event': {
      const { event } = change
      const isOver = event.turnId === state.provisional?.turnId && endsWriting(event)
      return {
        ...state,
        events: [...state.events, event],
        turns: event.seq > (state.snapshotSeq ?? 0) ? turnsAfter(state.turns, event) : state.turns,
        provisional: isOver ? undefined : state.provisional,
      }
    }
    case 'draft':
      return { ...state, provisional: change }
    case 'discard':
      return { ...state, provisional: undefined }
    case 'failed':
      return { ...state, error: change.error }
    default:
      return state
  }
}

export interface Transcript extends State {
  isReady: boolean
  retry(): void
  /** Puts one more page before `events`. */
  readEarlier(signal: AbortSignal): Promise<void>
}

export function useTranscript(id: string | undefined): Transcript {
  const [state, change] = useReducer(reduce, id, opened)
  if (state.id !== id) change({ kind: 'open', id })
  const [tries, setTries] = useState(0)
  const isVisible = useVisible()

  const follow = useEffectEvent(async (id: string, signal: AbortSignal) => {
    let after = state.events.at(-1)?.seq
    if (after === undefined) {
      const page = await client.conversations.tail({ id, limit: PAGE }, { signal })
      if (signal.aborted) return
      change({ kind: 'tail', page })
      after = page.items.at(-1)?.seq
    }
    for await (const update of client.follow(id, { after, signal })) {
      if (signal.aborted) return
      reportConnection('chat', update.kind !== 'disconnected')
      change(update)
    }
  })

  useEffect(() => {
    if (id === undefined || !isVisible) return undefined
    const stop = new AbortController()
    follow(id, stop.signal).catch((error) => {
      if (stop.signal.aborted) return
      reportConnection('chat', true)
      noticeSignOut(error)
      change({ kind: 'failed', error })
    })
    return () => {
      stop.abort()
      reportConnection('chat', true)
    }
  }, [id, isVisible, tries])

  const retry = (): void => setTries((count) => count + 1)
  const isConnected = useConnected()
  const recover = useEffectEvent(() => state.error && retry())
  useEffect(() => {
    if (isConnected) recover()
  }, [isConnected])

  async function readEarlier(signal: AbortSignal): Promise<void> {
    if (id === undefined || state.earlier === null) return
    const page = await client.conversations.tail({ id, limit: PAGE, before: state.earlier }, { signal })
    if (!signal.aborted) change({ kind: 'earlier', page })
  }

  const current = state.id === id ? state : opened(id)
  return { ...current, isReady: current.snapshotSeq !== null, retry, readEarlier }
}
