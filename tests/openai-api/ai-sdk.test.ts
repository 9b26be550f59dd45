import { createOpenAI } from '@ai-sdk/openai'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { generateObject, generateText, Output, streamObject, streamText, tool } from 'ai'
import { afterEach, describe, expect, test } from 'vitest'
import { z } from 'zod'
import { eitherDatabase } from '../rig/either-database.ts'
import { failure, PNG, said, useClientNode, useToolServer } from './client-node.ts'

const service = await useToolServer()
const { rig, lastTexts, calling } = useClientNode(eitherDatabase, service)
const settings = () => ({ baseURL: `${rig.api.url}/v1`, apiKey: rig.api.token })
afterEach(() => rig.model.otherwise())

describe.each([
  ['its default, Responses', () => createOpenAI(settings())('helper')],
  ['Chat Completions', () => createOpenAI(settings()).chat('helper')],
  [
    'the compatible provider',
    () =>
      createOpenAICompatible({ name: 'turnkeep', supportsStructuredOutputs: true, ...settings() })('helper'),
  ],
])('the Vercel AI SDK, with %s', (_, model) => {
  const tools = {
    weather: tool({ inputSchema: z.object({ city: z.string() }), execute: async () => 'Sunny' }),
  }

  async function errorsOfStream(prompt: string) {
    const errors = []
    await streamText({
      model: model(),
      prompt,
      onError: ({ error }) => void errors.push(error),
    }).consumeStream()
    return errors
  }

  test('generates text, and its own tools are not offered', async () => {
    const { text, finishReason, usage } = await generateText({ model: model(), prompt: 'hello', tools })
    expect([text, finishReason, usage.inputTokens, usage.outputTokens]).toEqual(['re: hello', 'stop', 11, 7])
    expect(JSON.stringify(rig.model.calls.at(-1).body.tools)).not.toContain('weather')
  })

  test('is told that it cannot demand a tool', async () => {
    const error = await failure(
      generateText({ model: model(), prompt: 'hello', tools, toolChoice: 'required' }),
    )
    expect(error).toMatchObject({ statusCode: 400, message: expect.stringContaining('tool_choice') })
  })

  test('streams text while the model writes', async () => {
    const held = rig.model.hold('stream')
    const result = streamText({ model: model(), prompt: 'stream' })
    const pieces = result.textStream.getReader()
    const first = pieces.read()
    const call = await held.next()
    call.say('One, ')
    expect((await first).value).toBe('One, ')
    call.reply('two')
    expect([await result.text, await result.finishReason]).toEqual(['One, two', 'stop'])
  })

  test('holds a chat of several turns', async () => {
    const messages = [said('one')]
    messages.push(...(await generateText({ model: model(), messages })).response.messages, said('two'))
    messages.push(...(await streamText({ model: model(), messages }).response).messages, said('three'))
    await generateText({ model: model(), system: 'Be brief.', messages })
    expect(lastTexts()).toEqual([
      expect.stringContaining('Be brief.'),
      'one',
      're: one',
      'two',
      're: two',
      'three',
    ])
  })

  test('brings a history in which another model called the client’s tools', async () => {
    const call = { toolCallId: 'a', toolName: 'weather' }
    const messages = [
      said('Weather?'),
      { role: 'assistant', content: [{ type: 'tool-call', ...call, input: { city: 'Oslo' } }] },
      { role: 'tool', content: [{ type: 'tool-result', ...call, output: { type: 'text', value: 'Sunny' } }] },
      said('Thanks'),
    ]
    await generateText({ model: model(), messages, tools })
    expect(lastTexts()).toEqual([
      'Weather?',
      expect.stringMatching(/"weather" with: {"city":"Oslo"}$/),
      expect.stringMatching(/role "tool"\]\nSunny$/),
      'Thanks',
    ])
  })

  test('generates and streams objects', async () => {
    rig.model.otherwise((call) => call.reply('{"age":36}'))
    const schema = z.object({ age: z.int() })
    const request = { model: model(), prompt: 'How old?' }
    expect((await generateObject({ ...request, schema })).object).toEqual({ age: 36 })
    expect(lastTexts()[0]).toContain('"age"')
    expect((await generateText({ ...request, output: Output.object({ schema }) })).output).toEqual({
      age: 36,
    })
    const parts = []
    for await (const part of streamObject({ ...request, schema }).partialObjectStream) parts.push(part)
    expect(parts).toEqual([{ age: 36 }])
  })

  test('sends an image and a PDF', async () => {
    const pdf = Buffer.from('%PDF-1.4')
    const content = [
      { type: 'text', text: 'Look.' },
      { type: 'file', data: Buffer.from(PNG, 'base64'), mediaType: 'image/png' },
      { type: 'file', data: pdf, mediaType: 'application/pdf', filename: 'terms.pdf' },
    ]
    const { response } = await generateText({ model: model(), messages: [said(content)] })
    expect(JSON.stringify(lastTexts())).toContain(PNG)
    const [message] = await rig.api.events({ conversationId: response.headers['x-conversation-id'] })
    expect(message.data.attachments).toMatchObject([
      { name: 'image.png', mediaType: 'image/png' },
      { name: 'terms.pdf', mediaType: 'application/pdf', bytes: pdf.length },
    ])
  })

  test.each([500, 429])(
    'does not run a turn again whose model failed with %i after a tool call',
    async (status) => {
      const doomed = () =>
        calling('ship', (call) => call.refuse(status, undefined, { 'retry-after': '86400' }))
      const [whole, streamed] = [doomed(), doomed()]
      const error = await failure(generateText({ model: model(), prompt: whole }))
      expect(error).toMatchObject({ isRetryable: false, message: expect.stringMatching(/^Turn /) })
      expect((await errorsOfStream(streamed))[0].message).toMatch(/^Turn /)
      expect([whole, streamed].map((order) => service.requestsFor(order).length)).toEqual([1, 1])
    },
  )

  test('asks for an approval once', async () => {
    const [whole, streamed] = [calling('refund'), calling('refund')]
    expect((await failure(generateText({ model: model(), prompt: whole }))).message).toContain(
      'waits for an approval',
    )
    expect((await errorsOfStream(streamed))[0].message).toContain('waits for an approval')
    expect([whole, streamed].map((order) => rig.model.callsWith(order).length)).toEqual([1, 1])
  })
})

test('the Vercel AI SDK continues a response by its id', async () => {
  const model = createOpenAI(settings())('helper')
  const { providerMetadata } = await generateText({ model, prompt: 'first' })
  const providerOptions = { openai: { previousResponseId: providerMetadata.openai.responseId } }
  await generateText({ model, prompt: 'second', providerOptions })
  expect(lastTexts()).toEqual(['first', 're: first', 'second'])
})
