import { expect, test } from 'vitest'
import type { HistoryEvent } from '../host.ts'
import { messagesOf, project } from './blocks.ts'

const sender = { kind: 'service', name: 'app', role: 'app' }
const history = [
  { type: 'message.user', data: { text: 'Look.', sender } },
  { type: 'model.response', data: { text: '', toolCalls: [{ id: 'a', name: 'look', arguments: '{}' }] } },
  { type: 'tool.result', data: { place: 0, status: 'succeeded', text: 'Seen.', artifacts: [] } },
].map((event, index) => ({ ...event, turnId: 't', seq: index + 1, position: index + 1 }) as HistoryEvent)

const textsOf = (events: HistoryEvent[], owner: string) =>
  messagesOf(project(events, owner)).map(({ text }) => text)

test('projecting a history leaves no trace in a later projection of the same events', () => {
  expect(textsOf(history, 'service:app')).toEqual(['Look.', '', 'Seen.'])
  expect(textsOf(history.slice(0, 2), '')).toEqual([
    expect.stringMatching(/^\[From .*\]\nLook\.$/),
    '',
    'Error: no result.',
  ])
})
