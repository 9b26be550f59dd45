import OpenAI from 'openai'
import { zodResponseFormat } from 'openai/helpers/zod'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { requeuesOf, startCluster } from '../rig/cluster.ts'
import { hasPostgres } from '../rig/databases.ts'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import type { ModelCall, ModelServer } from '../rig/model-server.ts'
import { until } from '../rig/until.ts'

const outputSchema = {
  type: 'object',
  properties: { reasoning: { type: 'string' }, age: { type: 'integer' } },
  required: ['age'],
  additionalProperties: false,
}

/** The model's next calls get these replies in turn. Those after them are left open. */
function replyWith(model: ModelServer, ...replies: string[]) {
  const calls: ModelCall[] = []
  model.otherwise((call) => {
    const reply = replies[calls.push(call) - 1]
    if (reply !== undefined) call.reply(reply)
  })
  return calls
}

describe('a message with a schema', () => {
  const rig = useNode(eitherDatabase, {
    agents: { helper: { tools: { allow: ['ask_user', 'memory_search'] } } },
  })

  test('gets JSON that fits, from a model that saw the schema in its own order', async () => {
    const calls = replyWith(rig.model, '```json\n{"age": 36}\n```', 'Fine.')
    const turn = await rig.api.ask('/status', { outputSchema, thread: 'fits' })
    expect(turn).toMatchObject({ status: 'completed', reply: '{"age": 36}', output: { age: 36 } })
    expect(calls[0].unanswered[0]).toContain(JSON.stringify(outputSchema))
    expect(await rig.api.ask('Thanks', { thread: 'fits' })).toMatchObject({ reply: 'Fine.', output: null })
    const offered = calls.map(({ body }) => body.tools.some((tool) => tool.function.name === 'ask_user'))
    expect(offered).toEqual([false, true])
  })

  test('is repaired by prompts that extend one another, and has one reply', async () => {
    const calls = replyWith(rig.model, 'She is 36.', '{"age":"36"}', '{"age":36}')
    const turn = await rig.api.ask('How old?', { outputSchema })
    expect(await rig.api.replies(turn)).toEqual(['{"age":36}'])
    expect(calls[1].unanswered[0]).toContain('it is not one JSON value')
    expect(calls[2].unanswered[0]).toContain('age must be integer')
    expect(calls[2].raw.messages.slice(0, -2)).toEqual(calls[1].raw.messages)
  })

  test('fails after two repairs, says why, and leaves the conversation usable', async () => {
    replyWith(rig.model, '['.repeat(100) + ']'.repeat(100), '{"age":1e999}', '{"age":1,"hush":2}', 'Fine.')
    expect(await rig.api.ask('How old?', { outputSchema, thread: 'fails' })).toMatchObject({
      status: 'failed',
      reply: null,
      output: null,
      error: {
        code: 'output_invalid',
        detail: expect.stringMatching(/3 tries: .*additional properties \("hush"\)/),
      },
    })
    expect((await rig.api.ask('Never mind', { thread: 'fails' })).reply).toBe('Fine.')
    expect(rig.logs.join()).not.toContain('hush')
  })

  test.each(['collect', 'steer'])('shares no turn in the mode %s', async (mode) => {
    const calls = replyWith(rig.model)
    const send = (text: string, fields = {}) => rig.api.send(text, { thread: mode, mode, ...fields })
    const receipts = [await send('first', { outputSchema })]
    const first = await until('the model is asked', () => calls[0])
    receipts.push(await send('plain'), await send('second', { outputSchema }), await send('last'))
    replyWith(rig.model, '{"age":1}', 'a', '{"age":2}', 'b')
    first.callTools(['memory_search', { query: 'age' }])
    const turns = await Promise.all(receipts.map(rig.api.settled))
    expect(turns.map(({ reply }) => reply)).toEqual(['{"age":1}', 'a', '{"age":2}', 'b'])
  })

  test('keeps its schema when it is retried', async () => {
    replyWith(rig.model, 'a', 'b', 'c', '{"age":5}')
    const { id } = await rig.api.ask('How old?', { outputSchema })
    const retried = await rig.api.ok('POST', `/turns/${id}/retry`)
    expect((await rig.api.settled(retried)).output).toEqual({ age: 5 })
  })

  test('can interrupt', async () => {
    const calls = replyWith(rig.model)
    const first = await rig.api.send('first', { thread: 'interrupt' })
    await until('the model is asked', () => calls[0])
    replyWith(rig.model, '{"age":1}')
    const turn = await rig.api.ask('now', { thread: 'interrupt', mode: 'interrupt', outputSchema })
    expect([(await rig.api.turn(first)).status, turn.output]).toEqual(['cancelled', { age: 1 }])
  })

  test.each([
    [{ type: 'objcet' }, 'type must be equal to one of'],
    [{ $ref: '#/$defs/missing' }, 'resolve reference'],
    [{ pattern: '(' }, 'Invalid regular expression'],
    ['object', 'outputSchema: This must be a JSON Schema'],
    [{ description: 'x'.repeat(32_000) }, 'up to 32000 characters'],
  ])('is refused if the schema is bad (%#)', async (outputSchema, detail) => {
    const { status, body } = await rig.api.request('POST', '/messages', {
      text: 'Hi',
      thread: 'bad',
      outputSchema,
    })
    expect([status, body.detail]).toEqual([400, expect.stringContaining(detail)])
  })

  test('fails if its pattern takes for ever, and holds up nobody else', async () => {
    const calls = replyWith(rig.model, `"${'a'.repeat(60)}!"`, 'Fine.')
    const slow = await rig.api.send('Spell', { outputSchema: { type: 'string', pattern: '^(a+)+$' } })
    await until('the model is asked', () => calls[0])
    expect((await rig.api.ask('Hello')).reply).toBe('Fine.')
    expect((await rig.api.settled(slow)).error).toMatchObject({
      code: 'output_invalid',
      detail: expect.stringContaining('in time'),
    })
  })

  describe('from the official openai client', () => {
    const completions = () =>
      new OpenAI({ baseURL: `${rig.api.url}/v1`, apiKey: rig.api.token }).chat.completions
    const request = {
      model: 'helper',
      messages: [{ role: 'user' as const, content: 'How old?' }],
      response_format: zodResponseFormat(z.object({ age: z.int() }), 'person'),
    }

    test('is parsed, and a stream holds only the reply that fits', async () => {
      replyWith(rig.model, '36', '{"age":36}', 'Thirty-seven', '```\n{"age":37}\n```')
      const whole = await completions().parse(request)
      expect([whole.choices[0].message.parsed, whole.usage.completion_tokens]).toEqual([{ age: 36 }, 14])
      const streamed = await completions().stream(request).finalChatCompletion()
      expect(streamed.choices[0].message).toMatchObject({ content: '{"age":37}', parsed: { age: 37 } })
    })

    test('may ask for any object, and its failure is not retried', async () => {
      const calls = replyWith(rig.model, '[]', '1', 'null')
      const asking = completions().create({ ...request, response_format: { type: 'json_object' } })
      await expect(asking).rejects.toMatchObject({ status: 502, code: 'output_invalid' })
      expect(calls).toHaveLength(3)
    })
  })
})

test.skipIf(!hasPostgres)('a crash neither loses a repair nor grants another', async (context) => {
  const { model, spawn, join } = await startCluster(context)
  const doomed = await spawn()
  const calls = replyWith(model, 'One', 'Two')
  const receipt = await doomed.api.send('How old?', { outputSchema })
  await until('the second repair is asked for', () => calls[2])
  await doomed.end('SIGKILL')
  const later = replyWith(model, 'Three', '{"age":4}')
  const { api } = await join()
  expect((await api.settled(receipt)).error.code).toBe('output_invalid')
  expect(await requeuesOf(api, receipt)).toEqual(['crashed'])
  expect(later.map(({ raw }) => raw.messages)).toEqual([calls[2].raw.messages])
})
