/** Where the messages that are kept in the browser meet the transcript. */
import type { TranscriptEvent } from '@turnkeep/contracts'
import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useState } from 'react'
import { useLocation, useNavigate, useParams } from 'react-router'
import { addToDraft, draftAt, editDraft, NO_DRAFT, type Place } from './draft.ts'
import { useKept } from './kept.ts'
import { conversationOf, forget, type Outgoing, outgoingAt, sendAll } from './sending.ts'

/** What was sent from here and is not yet in the transcript. */
export function useOutgoing(place: Place, events: readonly TranscriptEvent[]): Outgoing[] {
  useKept()
  useEffect(() => void sendAll(place.owner), [place.owner])
  const ids = useMemo(
    () => new Set(events.flatMap((event) => (event.type === 'message.user' ? [event.data.id] : []))),
    [events],
  )
  // The event can come before the receipt, or lie before the page that was read.
  const hasArrived = ({ id, seq }: Outgoing): boolean =>
    ids.has(id) || (seq !== undefined && seq <= (events.at(-1)?.seq ?? 0))
  const all = outgoingAt(place)
  useEffect(() => all.filter(hasArrived).forEach(forget))
  return all.filter((message) => !hasArrived(message))
}

/** The conversation in the URL, or the one that a first message has just opened. The URL and the draft follow. */
export function usePlace(owner: string): Place {
  useKept()
  const [{ id }, { key }, navigate] = [useParams(), useLocation(), useNavigate()]
  const fresh = { owner, conversationId: undefined }
  const [start, setStart] = useState<{ key: string; thread: string; conversationId?: string }>()
  const own = start?.key === key ? start : undefined

  if (id === undefined && !own?.conversationId) {
    const conversationId = own && conversationOf(owner, own.thread)
    const thread = outgoingAt(fresh).at(-1)?.start?.thread
    if (conversationId) setStart({ ...own, conversationId })
    else if (thread && thread !== own?.thread) setStart({ key, thread })
  }

  const begin = useEffectEvent((conversationId: string) => {
    addToDraft({ owner, conversationId }, draftAt(fresh))
    editDraft(fresh, NO_DRAFT)
    void navigate(`/chat/${conversationId}`, { replace: true })
  })
  const begun = own?.conversationId
  useLayoutEffect(() => {
    if (begun) begin(begun)
  }, [begun])
  return { owner, conversationId: id ?? begun }
}
