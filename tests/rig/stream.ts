import { createParser } from 'eventsource-parser'
import { onTestFinished } from 'vitest'
import type { Api } from './api.ts'

/** Follows a conversation's server-sent events until the test ends, and keeps all that it is sent. */
export async function openStream(
  api: Pick<Api, 'url' | 'headers'>,
  conversationId: string,
  query = '',
  headers = {},
) {
  const abort = new AbortController()
  onTestFinished(() => abort.abort())
  const response = await fetch(`${api.url}/api/v1/conversations/${conversationId}/events${query}`, {
    headers: { accept: 'text/event-stream', ...api.headers, ...headers },
    signal: abort.signal,
  })
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`)
  const messages: { id?: string; event?: string; data: string }[] = []
  const parser = createParser({ onEvent: (message) => messages.push(message) })
  const read = async () => {
    for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) parser.feed(text)
  }
  const named = (name?: string) =>
    messages.filter((message) => message.event === name).map((message) => JSON.parse(message.data))
  return {
    response,
    messages,
    /** Resolves with whether the server ended the stream in good order. */
    closed: read().then(
      () => true,
      () => false,
    ),
    events: () => named(),
    deltas: () => named('delta'),
    problems: () => named('problem'),
  }
}
