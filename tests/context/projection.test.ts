/** Plays generated conversations through the projection, and has each provider's rules judge every prompt. */
import type { ModelRequest } from '@turnkeep/contracts'
import { Effect } from 'effect'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Config } from '../../contracts/src/index.ts'
import { project } from '../../runtime/src/context/blocks.ts'
import { carriedRequest, chooseCut } from '../../runtime/src/context/compaction.ts'
import { prepareRequest } from '../../runtime/src/context/prompt.ts'
import { takePiece } from '../../runtime/src/context/summary-input.ts'
import { contextSharesOf } from '../../runtime/src/context/tokens.ts'
import { hasWithholdingChanged, withholdFromPrompt } from '../../runtime/src/context/withholding.ts'
import type { HistoryEvent, TurnHost } from '../../runtime/src/host.ts'
import { configFor } from '../rig/config.ts'
import {
  answerTo,
  extendsOnWire,
  objectionsTo,
  type ProviderType,
  providerTypes,
  strict,
} from '../rig/strict-providers.ts'

const text = fc.oneof(fc.constantFrom('', ' ', '</context>'), fc.string({ unit: 'grapheme', maxLength: 8 }))
const provider = fc.constantFrom(...providerTypes)
const step = fc.record({
  text,
  reasons: fc.boolean(),
  calls: fc.array(fc.record({ name: fc.constantFrom('look', 'no such.tool'), result: fc.option(text) }), {
    minLength: 1,
    maxLength: 3,
  }),
  resultsReversed: fc.boolean(),
  steer: fc.option(text, { freq: 2 }),
  /** Tokens to keep, if the history is compacted before this step. */
  compactTo: fc.option(fc.nat(4), { freq: 2 }),
})
const turn = fc.record({
  messages: fc.array(
    fc.record({ text, told: fc.option(fc.constantFrom('assistant', 'system'), { freq: 2 }) }),
    { minLength: 1, maxLength: 2 },
  ),
  recalls: fc.boolean(),
  forgets: fc.boolean(),
  switchesTo: fc.option(provider, { freq: 2 }),
  steps: fc.array(step, { maxLength: 3 }),
  end: fc.constantFrom('reply', 'cancelled', 'model_timeout', 'model_rejected'),
})
type Turns = (typeof turn extends fc.Arbitrary<infer T> ? T : never)[]

const agent = Config.parse(
  configFor({ baseUrl: 'http://127.0.0.1:1' }, { agents: { a: { reasoning: 'low' } } }),
).agents.a
const host = { turn: { id: '', agent, conversationId: 'c' } } as TurnHost
const sender = { kind: 'service', name: 'app', role: 'app' }
const tools = [{ name: 'look', description: 'Looks.', input: { type: 'object', properties: {} } }]

const described = (reference: string) => ({
  reference,
  accepts: [],
  window: host.turn.agent.contextWindow,
  shares: contextSharesOf(host.turn.agent),
})

async function play(first: ProviderType, turns: Turns, seen: { replays: number; extensions: number }) {
  const history: HistoryEvent[] = []
  const withheld: string[] = []
  let type = first
  let last: { epoch: string | null; request: ModelRequest } | undefined
  const projection = async () => project((await withholdFromPrompt(history, withheld)).history, 'service:app')

  async function promptFor(each: ProviderType) {
    const prompt = { ...(await projection()), instructions: 'You help.', skills: [], tools, withheld }
    const { request, report } = Effect.runSync(prepareRequest(host, prompt, described(each)))
    return { epoch: report.epoch, request: { ...request, model: strict[each].model } }
  }

  /** A crash may leave the history cut at any event, so each must give a valid prompt once a message follows. */
  async function add(turnId: string, kind: string, data: object, position = history.length + 1) {
    history.push({ seq: history.length + 1, position, type: kind, turnId, at: '', data } as HistoryEvent)
    history.push({
      seq: 0,
      position: 1e6,
      type: 'message.user',
      turnId: 'probe',
      at: '',
      data: { text: 'and?', sender },
    } as HistoryEvent)
    for (const each of providerTypes)
      expect(objectionsTo(each, (await promptFor(each)).request), each).toEqual([])
    history.pop()
  }

  async function ask(turnId: string, answer: Parameters<typeof answerTo>[2]) {
    if (hasWithholdingChanged(history, withheld))
      await add(turnId, 'context.withheld', { ids: [...withheld] })
    const now = await promptFor(type)
    expect(objectionsTo(type, now.request)).toEqual([])
    if (last?.epoch === now.epoch)
      expect(extendsOnWire(type, last.request, now.request), `extends, for ${type}`).toBe(true)
    seen.extensions += Number(last?.epoch === now.epoch)
    seen.replays += now.request.messages.filter(
      (message) => message.role === 'assistant' && message.replay,
    ).length
    last = now
    await add(turnId, 'model.response', { ...(await answerTo(type, now.request, answer)), epoch: now.epoch })
  }

  for (const [index, { messages, recalls, forgets, switchesTo, steps, end }] of turns.entries()) {
    const id = `turn-${index}`
    type = switchesTo ?? type
    if (forgets) withheld.push(`memory-${index - 1}`)
    const position = history.length + 1
    for (const { text, told } of messages)
      await add(
        id,
        'message.user',
        { text, sender, history: told ? [{ role: told, text: 'earlier' }] : [] },
        position,
      )
    if (recalls) await add(id, 'context.added', { memories: [{ id: `memory-${index}`, text: 'A fact.' }] })

    for (const { text, reasons, calls, resultsReversed, steer, compactTo } of steps) {
      const cut = compactTo === null ? 0 : chooseCut((await projection()).blocks, id, compactTo, () => 1)
      const through = (await projection()).blocks[cut - 1]?.through
      if (through)
        await add(id, 'state.checkpoint', {
          through,
          summary: 'So far.',
          pins: {},
          request: carriedRequest(await projection(), id, cut),
        })
      await ask(id, { text, reasoning: reasons ? 'Hm.' : undefined, calls: calls.map(({ name }) => [name]) })
      const results = [...calls.entries()].flatMap(([place, { result }]) =>
        result === null ? [] : [{ place, text: result }],
      )
      for (const result of resultsReversed ? results.toReversed() : results)
        await add(id, 'tool.result', { ...result, status: 'succeeded', artifacts: [] })
      if (steer !== null) await add(id, 'message.user', { text: steer, sender })
    }
    if (end === 'reply') await ask(id, { text: 'Done.', reasoning: 'Hm.' })
    else await add(id, end === 'cancelled' ? 'turn.cancelled' : 'turn.failed', { error: { code: end } })
  }
}

test('every history, cut at any point, gives each provider a valid prompt that extends the last of its epoch', async () => {
  const seen = { replays: 0, extensions: 0 }
  const property = fc.asyncProperty(
    provider,
    fc.array(turn, { minLength: 1, maxLength: 4 }),
    (first, turns) => play(first, turns, seen),
  )
  await fc.assert(property, { seed: 20_261_225, numRuns: 150 })
  expect(Math.min(seen.replays, seen.extensions)).toBeGreaterThan(50)
})

test('a change of instructions, skills, tools, model or checkpoint, or a forgotten memory, each begins an epoch', () => {
  const epochOf = (change: object, reference = 'local/one') => {
    const plain = {
      ...project([], ''),
      instructions: 'You help.',
      skills: [],
      tools,
      withheld: [],
    }
    return Effect.runSync(prepareRequest(host, { ...plain, ...change }, described(reference))).report.epoch
  }
  const epochs = [
    epochOf({}),
    epochOf({ instructions: 'You hinder.' }),
    epochOf({ skills: ['A skill.'] }),
    epochOf({ tools: [] }),
    epochOf({}, 'local/two'),
    epochOf({ checkpoint: { seq: 5, through: 4, summary: 'So far.', pins: {} } }),
    epochOf({ withheld: ['memory-1'] }),
  ]
  expect([new Set(epochs).size, epochOf({})]).toEqual([epochs.length, epochs[0]])
})

test('the pieces for the summariser each fit, and lose nothing', () => {
  const property = fc.property(
    fc.array(fc.string({ unit: 'grapheme', maxLength: 60 })),
    fc.integer({ min: 2, max: 40 }),
    (entries, tokens) => {
      let [rest, read] = [entries, '']
      while (rest.length > 0) {
        const next = takePiece(rest, tokens)
        expect(Buffer.byteLength(next.piece)).toBeLessThanOrEqual(tokens * 3)
        read += next.piece
        rest = next.rest
      }
      expect(read.replaceAll('\n', '')).toBe(entries.join('').replaceAll('\n', ''))
    },
  )
  fc.assert(property, { seed: 20_261_225 })
})
