/** What other programs send: streams, headers, platforms' markup and backups. */
import { createHmac } from 'node:crypto'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { SetupError } from '@turnkeep/contracts'
import { splitForSlack } from '@turnkeep/contracts/markdown'
import { Effect } from 'effect'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { encode, FORMAT, readBackup } from '../../db/src/backup/format.ts'
import { BadCursorError, readCursor } from '../../db/src/queries/page.ts'
import { clientAddress } from '../../gateway/src/core/api/proxies.ts'
import { verify } from '../../gateway/src/features/webhooks/verify.ts'
import { fromHttpFailure } from '../../runtime/src/models/http-errors.ts'
import { readChunks } from '../../runtime/src/models/providers/openai-compatible/chunks.ts'
import { unfenced } from '../../runtime/src/output/reply.ts'
import { textOfBody } from '../../runtime/src/tools/body.ts'
import { readLines } from '../../runtime/src/tools/mcp/stdio.ts'
import { mayConnect } from '../../runtime/src/tools/web-fetch/addresses.ts'
import { cardButtons, readButton } from '../../surfaces/discord/src/card.ts'
import { toIncoming } from '../../surfaces/discord/src/incoming.ts'
import { incomingMessage } from '../../surfaces/slack/src/messages.ts'
import { Signatures } from '../../surfaces/slack/src/signatures.ts'
import { streamText } from '../../surfaces/slack/src/stream-text.ts'
import { SIGNING_SECRET, signedBySlack } from '../rig/strict-slack.ts'
import { cutAt, cuts, holds, textWith } from './holds.ts'

test('a model’s text and calls are the same wherever its stream is cut', () =>
  holds(
    fc.asyncProperty(
      fc.stringMatching(/^a[\w é]*$/),
      fc.array(fc.json(), { maxLength: 3 }),
      cuts,
      async (text, inputs, places) => {
        const parts = inputs.flatMap((input, index) =>
          cutAt(input, places).map((piece, at) => ({
            index,
            id: at === 0 ? `c${index}` : undefined,
            function: { name: at === 0 ? 'f' : undefined, arguments: piece },
          })),
        )
        const deltas = [
          ...cutAt(text, places).map((content) => ({ content })),
          ...parts.map((part) => ({ tool_calls: [part] })),
        ]
        const chunks = [...deltas.map((delta) => ({ delta })), { finish_reason: 'stop' }].map((choice) => ({
          choices: [choice],
        }))
        const events = await Readable.from(readChunks(Readable.from(chunks))).toArray()
        const all = (type: string) => events.filter((event) => event.type === type)
        expect(
          all('text')
            .map((event) => event.text)
            .join(''),
        ).toBe(text)
        expect(all('toolCall').map(({ call }) => call.arguments)).toEqual(inputs)
      },
    ),
    60,
  ))

test('a provider’s pause is read in each of its forms, and its words are never repeated', () =>
  holds(
    fc.property(fc.nat(600), fc.string(), (seconds, words) => {
      for (const form of [
        { headers: new Headers({ 'retry-after': `${seconds}` }) },
        { headers: new Headers({ 'retry-after-ms': `${seconds * 1000}` }) },
        { wording: `${words} hunter2 "retryDelay": "${seconds}s"` },
      ]) {
        const error = fromHttpFailure({ status: 429, wording: `${words} hunter2`, ...form })
        expect(error.retryAfterMs).toBe(seconds * 1000)
        expect(error.diagnosis).not.toContain('hunter2')
      }
    }),
    50,
  ))

test('a body of text is read whatever its Content-Type says', () =>
  holds(
    fc.property(
      fc.stringMatching(/^[\w é退\n]*$/),
      textWith('text/plain', 'image/png', ';', ' charset=', '"', 'UTF-8'),
      (text, type) => {
        expect(textOfBody(Buffer.from(text), type)).toBe(text)
        expect(textOfBody(Buffer.from(text, 'utf16le'), 'Text/Plain; Charset="UTF-16LE"')).toBe(text)
      },
    ),
  ))

test('a private address is refused in each of its spellings, and so is what is no address', () =>
  holds(
    fc.property(
      fc.constantFrom([10, 7], [127, 0], [172, 31], [192, 168]),
      fc.nat(255),
      fc.nat(255),
      fc.string(),
      ([a, b], c, d, text) => {
        const [dotted, hex] = [
          `${a}.${b}.${c}.${d}`,
          `${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`,
        ]
        for (const address of [
          dotted,
          `::ffff:${dotted}`,
          `::FFFF:${hex}`,
          `::${dotted}`,
          `2002:${hex}::`,
          `${text}!`,
        ])
          expect(mayConnect('host', address, []), address).toBe(false)
        expect(mayConnect('host', `::ffff:${hex}`, [`${a}.${b}.0.0/16`])).toBe(true)
      },
    ),
    50,
  ))

test('nothing that a client writes in X-Forwarded-For displaces what the trusted proxy added', () =>
  holds(
    fc.property(
      textWith(',', '10.0.0.1', '[', ']:80'),
      fc.nat(255),
      fc.constantFrom('', ':4711'),
      (forged, last, port) => {
        const headers = { 'x-forwarded-for': `${forged}, 192.0.2.${last}${port},10.0.0.2` }
        const from = (remoteAddress) =>
          clientAddress({ headers, socket: { remoteAddress } }, { trustedProxies: ['10.0.0.0/8'] })
        expect([from('10.0.0.1'), from('192.0.2.9')]).toEqual([`192.0.2.${last}`, '192.0.2.9'])
      },
    ),
  ))

test('a signature is found among others, and fits no other body', () =>
  holds(
    fc.property(fc.string(), fc.string({ minLength: 1 }), textWith('v1,', ' '), (body, more, others) => {
      const now = `${Math.floor(Date.now() / 1000)}`
      const signature = createHmac('sha256', 'secret').update(`1.${now}.${body}`).digest('base64')
      const headers = {
        'webhook-id': '1',
        'webhook-timestamp': now,
        'webhook-signature': `${others} v1,${signature} ${others}`,
      }
      const asWebhook = (text) =>
        Effect.runSync(
          Effect.isSuccess(
            verify('standard', { header: (name) => headers[name], body: Buffer.from(text) }, [
              'old',
              'secret',
            ]),
          ),
        )
      const asSlack = (text) =>
        new Signatures(SIGNING_SECRET).verify(new Headers(signedBySlack(body)), Buffer.from(text))
      for (const fits of [asWebhook, asSlack]) expect([fits(body), fits(body + more)]).toEqual([true, false])
    }),
    50,
  ))

test('what someone types in Slack is read back, and only a real mention is one', () =>
  holds(
    fc.property(textWith('<@UBOT>', '&lt;', '&amp;', ...'<>&|'), fc.boolean(), (typed, mentionsAgent) => {
      const escaped = typed.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
      const message = { ts: '1.0', user: 'U1', text: (mentionsAgent ? '<@UBOT> ' : '') + escaped }
      const read = incomingMessage({ self: { user_id: 'UBOT' }, commands: [] }, message, { channel: 'C1' })
      expect(read).toMatchObject({ text: typed.trim(), mentionsAgent })
    }),
  ))

test('no text that is streamed to Slack can ping anyone', () =>
  holds(
    fc.property(textWith('<!channel>', '<@U1>', ' @here', '&lt;', '```', '\n', ...'*_`[]()'), (markdown) => {
      expect(streamText(splitForSlack(`Well ${markdown} done`)[0])).not.toMatch(/<[!@#]|\s@here/)
    }),
  ))

test('a Discord message keeps its text, with a name for each mention', () =>
  holds(
    fc.asyncProperty(textWith('<@', '>', '$&', '<#'), fc.constantFrom('@', '@!'), async (typed, mark) => {
      const bot = {
        context: { options: {} },
        people: { self: async () => '1' },
        channels: { nameOf: () => undefined },
      }
      const mentions = [{ id: '1' }, { id: '2', username: '$&' }]
      const content = `<${mark}1> ask <${mark}2> ${typed}.`
      const message = { type: 0, author: { id: '3' }, content, mentions, attachments: [], embeds: [] }
      expect(await toIncoming(bot, message, {})).toMatchObject({
        text: `ask @$& ${typed}.`,
        mentionsAgent: true,
      })
    }),
  ))

test('a Discord button gives back its approval and its decision', () =>
  holds(
    fc.property(fc.uuid(), fc.string(), (id, nonce) => {
      const buttons = cardButtons({ id, status: 'pending', offersAlways: true }, nonce)
      expect(buttons.map(({ custom_id }) => readButton(custom_id))).toEqual(
        ['approve', 'always', 'deny'].map((decision) => ({ approvalId: id, decision })),
      )
      expect(readButton(`x${nonce}:${id}`)).toBeUndefined()
    }),
    50,
  ))

test('a backup gives back its rows, and once it is cut or changed gives no others', () =>
  holds(
    fc.asyncProperty(fc.array(textWith('\n', '\r', '\u2028')), cuts, fc.nat(), async (values, places, at) => {
      const rows = values.map((value) => JSON.stringify([value]))
      const tables = [{ name: 't', columns: ['c'], rows: rows.length }]
      const header = { ...FORMAT, schema: 1, takenAt: new Date(0).toISOString(), tables, sequences: {} }
      const file = await buffer(
        encode(Readable.from([JSON.stringify(header), ...rows].map((line) => `${line}\n`))),
      )
      async function read(bytes: Buffer) {
        const found = []
        await readBackup(Readable.from(cutAt(bytes, places)), {
          onRows: async (_, batch) => void found.push(...batch),
        })
        return found
      }
      expect(await read(file)).toEqual(rows)
      await expect(read(file.subarray(0, at % file.length))).rejects.toThrow(SetupError)
      file[at % file.length] ^= 1
      // Some bytes of gzip's header, such as its time, mean nothing.
      await read(file).then(
        (found) => expect(found).toEqual(rows),
        (error) => expect(error).toBeInstanceOf(SetupError),
      )
    }),
    30,
  ))

test('a process’s lines are whole wherever its output is cut, and one that is too long is never shown in part', () =>
  holds(
    fc.asyncProperty(textWith('\n', 'é', '😀'), cuts, async (text, places) => {
      const stream = Readable.from(cutAt(Buffer.from(text), places), { objectMode: false })
      const lines = []
      await readLines(stream, 5, (line) => lines.push(line))
      const written = text.split('\n').filter(Boolean)
      expect(lines).toEqual(written.map((line) => (line.length > 5 ? null : line)))
    }),
    100,
  ))

test('a model’s JSON is the same with or without a fence', () =>
  holds(
    fc.property(
      fc.json(),
      fc.constantFrom('```', '```json', ' ```JSON'),
      fc.constantFrom('\n', '\r\n', ' '),
      (json, fence, gap) => {
        expect([unfenced(json), unfenced(`${fence}${gap}${json}${gap}\`\`\`${gap}`)]).toEqual([json, json])
      },
    ),
  ))

test('a list’s cursor is read as it was written, and refused with anything added', () =>
  holds(
    fc.property(fc.nat(), fc.uuid(), fc.string({ minLength: 1 }), (position, id, more) => {
      expect(readCursor(`${position}_${id}`, false)).toEqual([position, id])
      expect(readCursor(`${position}_${id}`, true)).toEqual([new Date(position), id])
      expect(() => readCursor(`${position}_${id}${more}`, true)).toThrow(BadCursorError)
    }),
    50,
  ))
