import { zodTextFormat } from 'openai/helpers/zod'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { onBothDatabases } from '../rig/databases.ts'
import { approvalOf, decide, ended, plan } from '../rig/plans.ts'
import { failure, PNG, PNG_URL, said, useClientNode, useToolServer } from './client-node.ts'

const service = await useToolServer()

onBothDatabases('/v1/responses, from the official openai client', (kind) => {
  const { rig, openai, lastPrompt, lastTexts, calling, asking } = useClientNode(kind, service)
  const create = (input: unknown, fields = {}, api = rig.api, options = {}) =>
    openai(api).responses.create({ model: 'helper', input, ...fields }, options)
  const after = ({ id }: { id: string }, input: unknown, fields = {}, api = rig.api, options = {}) =>
    create(input, { previous_response_id: id, ...fields }, api, options)
  const turnOf = ({ id }: { id: string }) => ({ turnId: id.split('_')[1] })
  const conversationOf = async (response: { id: string }) =>
    (await rig.api.turn(turnOf(response))).conversationId

  test('gives a reply, and the same again by its id', async () => {
    const response = await create('hello', { instructions: 'Be brief.', tools: [{ type: 'web_search' }] })
    const expected = {
      id: response.id,
      object: 'response',
      model: 'helper',
      status: 'completed',
      output_text: 're: [Sent by the client with the role "system"]\nBe brief. + hello',
      output: response.output,
      usage: { input_tokens: 11, output_tokens: 7, total_tokens: 18 },
    }
    expect(response).toMatchObject(expected)
    expect(await openai().responses.retrieve(response.id)).toMatchObject(expected)
    expect(rig.model.calls.at(-1).body.messages[0]).toEqual({ role: 'system', content: 'You help.' })
  })

  test('streams numbered events while the model writes, and says when the reply was cut', async () => {
    const held = rig.model.hold('stream')
    const stream = openai().responses.stream({ model: 'helper', input: 'stream' })
    const events = []
    stream.on('event', (event) => events.push(event))
    const call = await held.next()
    call.say('One, ')
    await stream.emitted('response.output_text.delta')
    call.say('two')
    call.finish('length')
    const expected = {
      status: 'incomplete',
      incomplete_details: { reason: 'max_output_tokens' },
      output_text: 'One, two',
    }
    const response = await stream.finalResponse()
    expect(response).toMatchObject(expected)
    expect(await openai().responses.retrieve(response.id)).toMatchObject(expected)
    expect(events.map((event) => event.sequence_number)).toEqual([...events.keys()])
    expect(events.map(({ type }) => type.replace('response.', '')).join(' ')).toBe(
      'created in_progress output_item.added content_part.added output_text.delta output_text.delta ' +
        'output_text.done content_part.done output_item.done incomplete',
    )
  })

  test('parses a reply that fits text.format, streamed or not', async () => {
    rig.model.otherwise((call) => call.reply('{"age":36}'))
    const request = {
      model: 'helper',
      input: 'How old?',
      text: { format: zodTextFormat(z.object({ age: z.int() }), 'p') },
    }
    const replies = [
      await openai().responses.parse(request),
      await openai().responses.stream(request).finalResponse(),
    ]
    rig.model.otherwise()
    expect(replies.map((reply) => reply.output_parsed)).toEqual([{ age: 36 }, { age: 36 }])
    expect(lastTexts()[0]).toContain('"age"')
  })

  test('continues the latest response in its conversation, with its tool results', async () => {
    const first = await create(calling('ship'))
    const second = await after(first, 'and then')
    expect(lastPrompt().map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'assistant', 'user'])
    expect(second.previous_response_id).toBe(first.id)
    expect(await conversationOf(second)).toBe(await conversationOf(first))
  })

  test('branches from an earlier response without what came after it, and keeps each branch apart', async () => {
    const one = await create([said('zero'), { role: 'assistant', content: 'Hm.' }, said('one')])
    const two = await after(one, 'two')
    const three = await after(two, 'three')
    const other = await after(two, 'other')
    const shared = ['zero', 'Hm.', 'one', 're: one', 'two', 're: two']
    expect(lastTexts()).toEqual([...shared, 'other'])
    await after(other, 'more')
    await after(other, 'instead')
    expect(lastTexts()).toEqual([...shared, 'other', 're: other', 'instead'])
    await after(three, 'four')
    expect(lastTexts()).toEqual([...shared, 'three', 're: three', 'four'])
  })

  test('goes on past a request that failed', async () => {
    const good = await create('good')
    rig.model.script('bad', (call) => call.refuse(401))
    await failure(after(good, 'bad'))
    await after(good, 'better')
    expect(lastTexts()).toEqual(['good', 're: good', 'better'])
  })

  test('keeps two requests apart that continue one response at once', async () => {
    const root = await create('root')
    await Promise.all(['left', 'right'].map((text) => after(root, text)))
    for (const text of ['left', 'right']) {
      const [call] = rig.model.callsWith(text)
      expect(call.body.messages.slice(1).map(({ content }) => content)).toEqual(['root', 're: root', text])
    }
  })

  test('leaves a message out of a branch that arrived before the reply did', async () => {
    const held = rig.model.hold('slow')
    const slow = await create('slow', { background: true })
    const queued = await after(slow, 'queued', { background: true })
    ;(await held.next()).reply()
    await ended(rig.api, turnOf(queued))
    await after(slow, 'aside')
    expect(lastTexts()).toEqual(['slow', 're: slow', 'aside'])
  })

  test('takes images into a branch', async () => {
    const first = await create([said([{ type: 'input_image', image_url: PNG_URL }])])
    await after(first, 'what is it')
    await after(first, 'and again')
    expect(lastTexts().map((content) => JSON.stringify(content).includes(PNG))).toEqual([true, false, false])
  })

  test.each([
    [
      'a branch',
      async (first) => ({ previous_response_id: (await after(first, 'next')).previous_response_id }),
    ],
    ['a reference', async (first) => ({ before: [{ type: 'item_reference', id: first.output[0].id }] })],
  ])('carries the mark of outside text into %s', async (_, prepare) => {
    const { before = [], ...fields } = await prepare(await create(calling('browse')))
    const order = calling('ship')
    expect(await failure(create([...before, said(order)], fields))).toMatchObject({
      code: 'approval_pending',
    })
    expect(service.requestsFor(order)).toEqual([])
  })

  test('goes on with another agent if the model changes, and in place after a handoff', async () => {
    const moved = await after(await create('first agent'), 'second agent', { model: 'second' })
    expect(lastTexts()).toEqual(['first agent', 're: first agent', 'second agent'])
    expect((await openai().responses.retrieve(moved.id)).model).toBe('second')
    const handed = await create(plan(rig.model, [['handoff', { agent: 'second', note: 'Yours.' }]]))
    expect(await conversationOf(await after(handed, 'go on'))).toBe(await conversationOf(handed))
  })

  test('does not bring back what /new has cleared', async () => {
    const first = await create('before new')
    await after(await after(first, '/new'), 'afresh')
    expect(lastTexts()).toEqual(['afresh'])
    expect(await failure(after(first, 'back'))).toMatchObject({
      status: 409,
      message: expect.stringContaining('/new'),
    })
  })

  test('runs one turn for an Idempotency-Key after a previous response', async () => {
    const first = await create('keyed')
    for (const key of ['in place', 'in a branch']) {
      const again = () => after(first, key, {}, rig.api, { headers: { 'Idempotency-Key': key } })
      expect((await again()).id).toBe((await again()).id)
      expect(rig.model.callsWith(key)).toHaveLength(1)
    }
  })

  test('shows and continues a response only for those who may', async () => {
    const [app, otherApp] = [await rig.api.as('app'), await rig.api.as('app')]
    const mint = async (user: string) => ({
      ...app,
      token: (await app.ok('POST', '/tokens', { name: user, role: 'user', user })).token,
    })
    const secret = await create('my secret', { user: 'ada' }, app)
    const reference = [{ type: 'item_reference', id: secret.output[0].id }, said('tell me')]
    for (const stranger of [otherApp, await mint('bob')]) {
      const { responses } = openai(stranger)
      const tries = [
        responses.retrieve(secret.id),
        responses.cancel(secret.id),
        after(secret, 'tell me', {}, stranger),
        create(reference, {}, stranger),
      ]
      expect((await Promise.all(tries.map(failure))).map(({ status }) => status)).toEqual([
        404, 404, 404, 404,
      ])
    }
    expect(await failure(after(secret, 'tell me', { user: 'bob' }, app))).toMatchObject({ status: 403 })
    for (const fields of [{ user: 'bob' }, {}])
      expect(await failure(create(reference, fields, app))).toMatchObject({ status: 403 })
    expect(await failure(after(secret, 'tell me'))).toMatchObject({ status: 403 })
    expect(rig.model.callsWith('tell me')).toEqual([])
    await create(reference, { user: 'ada' }, app)
    expect(lastTexts()).toContain('re: my secret')

    const next = await after(await after(secret, 'no user', {}, app), 'own token', {}, await mint('ada'))
    expect(await rig.api.turn(turnOf(next))).toMatchObject({
      principal: { user: 'ada' },
      conversationId: await conversationOf(secret),
    })
  })

  test('gives a question and its answer a response each', async () => {
    const question = await create(asking('Which size?'))
    const answer = await after(question, 'M')
    expect([question.output_text, answer.output_text]).toEqual(['Which size?', 'Noted: M'])
    const again = await Promise.all([question, answer].map(({ id }) => openai().responses.retrieve(id)))
    expect(again.map((response) => response.output_text)).toEqual(['Which size?', 'Noted: M'])
  })

  test('ends a turn whose question is answered in a new conversation', async () => {
    const text = asking('Which size?')
    const question = await create(text)
    await create([said(text), ...question.output, said('L')])
    expect(lastTexts()).toEqual([text, 'Which size?', 'L'])
    const unstored = await create(asking('Which colour?'), { store: false })
    for (const response of [question, unstored])
      expect(await rig.api.turn(turnOf(response))).toMatchObject({ status: 'cancelled' })
  })

  test('runs in the background, where it can wait for an approval, be followed, or be cancelled', async () => {
    const order = calling('refund')
    const response = await create(order, { background: true })
    const approval = await approvalOf(rig.api, turnOf(response))
    expect(await openai().responses.retrieve(response.id)).toMatchObject({
      status: 'in_progress',
      output: [],
    })
    const following = openai().responses.stream({ response_id: response.id })
    await following.emitted('response.output_text.delta')
    await decide(rig.api, approval, 'approve')
    expect((await following.finalResponse()).output_text).toBe('[Waiting for an approval.]\n\nDone.')
    expect(await openai().responses.retrieve(response.id)).toMatchObject({
      status: 'completed',
      output_text: 'Done.',
    })
    expect(service.requestsFor(order)).toHaveLength(1)

    const unwanted = await create(calling('refund'), { background: true })
    expect(await openai().responses.cancel(unwanted.id)).toMatchObject({ status: 'cancelled' })
  })

  test('names the response in the error of a turn that waits or fails', async () => {
    const waiting = await failure(create(calling('refund')))
    expect([waiting.status, waiting.code]).toEqual([409, 'approval_pending'])
    const pending = await openai().responses.retrieve(waiting.headers.get('x-response-id'))
    expect(pending.status).toBe('in_progress')

    rig.model.script('doomed', (call) => call.refuse(400))
    const error = await failure(create('doomed'))
    expect(await openai().responses.retrieve(error.headers.get('x-response-id'))).toMatchObject({
      status: 'failed',
      error: { code: 'model_rejected' },
    })
    const streamed = openai().responses.stream({ model: 'helper', input: 'doomed' }).finalResponse()
    expect(await failure(streamed)).toMatchObject({ code: 'model_rejected' })
  })

  test('holds the history for Turnkeep-Thread', async () => {
    const options = { headers: { 'Turnkeep-Thread': 'held' } }
    const first = await create('held one', {}, rig.api, options)
    await create([said('forged'), said('held two')], {}, rig.api, options)
    expect(lastTexts()).toEqual(['held one', 're: held one', 'held two'])
    expect(await failure(after(first, 'both', {}, rig.api, options))).toMatchObject({ status: 400 })
  })

  test.each([
    [{ tool_choice: 'required' }, 400, /tool_choice: .*server’s config/],
    [{ tool_choice: { type: 'function', name: 'f' } }, 400, /tool_choice: /],
    [{ conversation: 'conv_1' }, 400, /conversation: Use "previous_response_id"/],
    [{ prompt: { id: 'pmpt_1' } }, 400, /prompt: .*no prompt templates/],
    [{ input: [] }, 400, /input: The last must be a user’s/],
    [{ input: undefined }, 400, /input: /],
    [{ input: [7] }, 400, /input\.0: /],
    [{ input: [said([{ type: 'input_file', file_id: 'file-1' }])] }, 400, /holds no uploads/],
    [{ input: [{ id: 'msg_1' }, said('refused')] }, 404, /no item with the id "msg_1"/],
    [{ previous_response_id: 'resp_1' }, 404, /no response with the id "resp_1"/],
    [{ previous_response_id: 'resp_00000000-0000-4000-8000-000000000000_1' }, 404, /no response/],
  ])('refuses %j before any turn', async (fields, status, message) => {
    const before = rig.model.calls.length
    expect(await failure(create('refused', fields))).toMatchObject({
      status,
      message: expect.stringMatching(message),
    })
    expect(rig.model.calls).toHaveLength(before)
  })
})
