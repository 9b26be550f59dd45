import { hasEnded } from '@turnkeep/contracts'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { queueFor, transition } from './transitions.ts'

const seeded = { seed: 1, numRuns: 500 }

const fresh = {
  id: 'turn',
  status: 'queued',
  pending: [1],
  inputBytes: 1,
  attempt: 0,
  startedAttempt: 0,
  nodeId: null,
  crashes: 0,
  steps: 0,
  replySeq: null,
  error: null,
}

const responseOf = (turn) => ({
  step: turn.steps + 1,
  text: 'text',
  toolCalls: [],
  finish: 'stop',
  model: 'm',
})
const causes = {
  tookInput: () => ({ type: 'tookInput', steering: [] }),
  stepped: (turn) => ({ type: 'stepped', response: responseOf(turn) }),
  completed: (turn) => ({ type: 'settled', outcome: { status: 'completed', response: responseOf(turn) } }),
  failed: () => ({
    type: 'settled',
    outcome: { status: 'failed', error: { code: 'internal' }, diagnosis: '' },
  }),
  cancelled: () => ({ type: 'cancelled', reason: 'requested' }),
  merged: () => ({ type: 'merged', into: 'other' }),
  released: () => ({ type: 'released' }),
  crashed: () => ({ type: 'crashed' }),
}

/** Each move of a life, with the turn before and after it and the transcript so far. */
function live(names) {
  let turn = fresh
  let transcript = []
  return names.map((name) => {
    const before = turn
    const cause = causes[name]?.(turn)
    const next = cause && transition(turn, cause, transcript.length)
    if (name === 'claimed' && turn.status === 'queued')
      turn = { ...turn, status: 'running', nodeId: 'node', attempt: turn.attempt + 1 }
    turn = { ...turn, ...next?.patch }
    transcript = [...transcript, ...(next?.events ?? [])]
    return { before, cause, next, turn, transcript }
  })
}

const names = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.constantFrom('claimed', 'claimed', 'tookInput', 'stepped', 'crashed', 'released'),
  },
  { weight: 1, arbitrary: fc.constantFrom(...Object.keys(causes)) },
)
const forEveryMove = (check) =>
  fc.assert(
    fc.property(fc.array(names, { maxLength: 40, size: 'max' }), (life) => live(life).forEach(check)),
    seeded,
  )

test('a cause that is repeated changes nothing', () => {
  forEveryMove(({ cause, turn, transcript }) => {
    if (cause) expect(transition(turn, cause, transcript.length)).toBeUndefined()
  })
})

test('a turn ends once, says so last, and has a node exactly while it runs', () => {
  forEveryMove(({ turn, transcript }) => {
    const endings = transcript.filter(({ type }) => /^turn\.(completed|failed|cancelled|merged)$/.test(type))
    expect(endings).toEqual(hasEnded(turn.status) ? [transcript.at(-1)] : [])
    if (endings[0]) expect(endings[0].type).toBe(`turn.${turn.status}`)
    expect(turn.nodeId !== null).toBe(turn.status === 'running')
  })
})

test('a turn’s row agrees with its transcript', () => {
  forEveryMove(({ turn, transcript }) => {
    const dataOf = (type) => transcript.filter((event) => event.type === type).map(({ data }) => data)
    expect(dataOf('model.response').map(({ step }) => step)).toEqual(
      Array.from({ length: turn.steps }, (_, n) => n + 1),
    )
    expect(transcript.findIndex(({ type }) => type === 'message.assistant') + 1).toBe(turn.replySeq ?? 0)
    const input = [...dataOf('turn.input').flatMap(({ messages }) => messages), ...turn.pending]
    expect(input).toEqual(turn.status === 'merged' ? [] : [1])
  })
})

test('only a cancel or a merge moves a turn that is not running, and only a turn never claimed is merged', () => {
  forEveryMove(({ before, cause, next }) => {
    if (next && before.status !== 'running') expect(['cancelled', 'merged']).toContain(cause.type)
    if (next && cause.type === 'merged') expect(before.attempt).toBe(0)
  })
})

const times = (count, name) => Array.from({ length: count }, () => ['claimed', name]).flat()
const after = (...life) => live(life.flat()).at(-1).turn

test('two crashes make a suspect, five a failure, and a committed step clears them', () => {
  expect([1, 2].map((count) => queueFor(after(times(count, 'crashed'))))).toEqual(['turns', 'suspects'])
  expect(after(times(4, 'crashed')).status).toBe('queued')
  expect(after(times(5, 'crashed'))).toMatchObject({ status: 'failed', error: { code: 'turn_crashed' } })
  expect(after(times(4, 'crashed'), times(1, 'stepped'), 'crashed')).toMatchObject({
    status: 'queued',
    crashes: 1,
  })
})

test('being handed back counts for nothing', () => {
  expect(after(times(20, 'released'))).toMatchObject({ status: 'queued', crashes: 0 })
})
