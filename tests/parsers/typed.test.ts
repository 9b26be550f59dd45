/** The small languages that people type into a config, a flag or a chat. */
import {
  addressOf,
  formatDuration,
  isLongInteger,
  parseAddress,
  parseDuration,
  readTiming,
  splitModel,
  WebhookTemplate,
} from '@turnkeep/contracts'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createPastes } from '../../cli/src/chat/pastes.ts'
import { parseDecision } from '../../cli/src/chat/prompts.ts'
import { readFilter } from '../../cli/src/webhooks/webhooks.ts'
import { fillInput, fillText } from '../../gateway/src/features/board/step-template.ts'
import { findCommand } from '../../gateway/src/features/commands/commands.ts'
import { termsOf } from '../../gateway/src/features/search/terms.ts'
import { renderKey, renderPrompt } from '../../gateway/src/features/webhooks/render.ts'
import { cutAt, cuts, holds, textWith } from './holds.ts'

const anyCase = (word: string) => fc.mixedCase(fc.constant(word))
const blank = fc.constantFrom('', ' ', '\t ', '\u00a0')

test('a duration is the sum of its parts, in any letter case and spacing', () => {
  const UNITS = { d: 86_400_000, hours: 3_600_000, h: 3_600_000, min: 60_000, m: 60_000, s: 1000, ms: 1 }
  const unit = fc.constantFrom(...Object.keys(UNITS)).chain(anyCase)
  const space = fc.constantFrom('', ' ', '\u00a0')
  const parts = fc.array(fc.tuple(fc.nat(500), space, unit, space), { minLength: 1, maxLength: 3 })
  holds(
    fc.property(parts, (all) => {
      const ms = all.reduce((sum, [count, , name]) => sum + count * UNITS[name.toLowerCase()], 0)
      expect(parseDuration(all.flat().join(''))).toBe(ms)
      expect(parseDuration(formatDuration(ms))).toBe(ms)
    }),
  )
})

test('any other text is no duration, or a whole number of milliseconds', () =>
  holds(
    fc.property(textWith(...'019.-hmse '), (text) => {
      const ms = parseDuration(text)
      return ms === undefined || (Number.isInteger(ms) && ms >= 0)
    }),
  ))

test('a time means the same instant in each way of writing it', () => {
  const minutes = fc.integer({ min: 29_000_000, max: 60_000_000 })
  const [between, seconds] = [fc.constantFrom('T', ' '), fc.constantFrom('', ':00')]
  const zone = fc.constantFrom([0, 'Z'], [-480, '-08:00'], [330, '', 'Asia/Kolkata'])
  holds(
    fc.property(minutes, between, seconds, zone, (minute, between, seconds, [ahead, suffix, timezone]) => {
      const iso = (minute) => new Date(minute * 60_000).toISOString()
      const at =
        iso(minute + ahead)
          .slice(0, 16)
          .replace('T', between) +
        seconds +
        suffix
      expect(readTiming({ at, timezone })).toEqual({ ok: true, value: { at: iso(minute) } })
    }),
    50,
  )
})

test('any cron expression, interval or time is taken, or refused by its key', () => {
  const field = fc.constantFrom(
    '*',
    '*',
    '1',
    '5',
    '99',
    '*/0',
    '1-5',
    '5-1',
    'Monday',
    'L',
    '?',
    '1#2',
    'x',
    '-',
  )
  const fields = fc.array(field, { minLength: 5, maxLength: 6 }).map((all) => all.join(' '))
  const text = fc.oneof(fields, textWith('2030-02-30', '2030-01-31', 'T09:00', 'T24:00', 'Z', '@daily', '5m'))
  holds(
    fc.property(fc.constantFrom('cron', 'every', 'at'), text, (key, text) => {
      const result = readTiming({ [key]: text, timezone: 'UTC' })
      return result.ok ? key in result.value : result.mistakes[0].path[0] === key
    }),
  )
})

test('an address and a model’s name come apart as they were joined', () => {
  const [id, rest] = [fc.stringMatching(/^\w+$/), textWith('/', '@', '.').filter(Boolean)]
  holds(
    fc.property(id, rest, (first, second) => {
      for (const place of [{ channel: first }, { channel: first, thread: second }])
        expect(parseAddress(addressOf(place))).toEqual(place)
      expect(parseAddress(`@${second}`)).toEqual({ user: second })
      expect(splitModel(`${first}/${second}`)).toEqual({ provider: first, model: second })
    }),
  )
})

const filling = textWith('{{ payload.a }}', '{{inputs.a}}', '$&', '</untrusted>', '\n', '"')
const around = fc.stringMatching(/^[\w $.:]*$/)

test('a webhook’s template is filled once, and no value leaves its element', () =>
  holds(
    fc.property(around, blank, filling, (text, space, a) => {
      const template = `${text}{{${space}payload.a${space}}}${text}`
      const facts = { payload: { a }, event: undefined, id: '1' }
      expect(WebhookTemplate.safeParse(template).success).toBe(true)
      expect(renderKey(template, facts)).toEqual([text, a, text])
      const [, line, ...more] = renderPrompt(template, facts).split('\n')
      const [before, json, after] = line.split(/<\/?untrusted>/)
      expect([before, JSON.parse(json), after, more]).toEqual([text, a, text, []])
    }),
  ))

test('a webhook’s template that is accepted leaves no placeholder unfilled', () =>
  holds(
    fc.property(
      fc.string({ unit: fc.constantFrom('{{', '}}', '{', '}', 'id', '{{id}}', ' ', 'x') }),
      (template) => {
        if (!WebhookTemplate.safeParse(template).success) return
        expect(renderKey(template, { payload: {}, event: undefined, id: '1' }).join('')).not.toContain('{{')
      },
    ),
  ))

test('a workflow’s template is filled once, and a placeholder alone keeps its type', () =>
  holds(
    fc.property(around, blank, filling, fc.jsonValue(), (text, space, a, field) => {
      const output = JSON.stringify({ field })
      const facts = { inputs: { a }, outputs: new Map([['s', output]]) }
      expect(fillText(`${text}{{${space}inputs.a${space}}}${text}`, facts)).toBe(text + a + text)
      const filled = fillInput({ list: ['{{ steps.s.output.field }}'] }, facts)
      // The one exception is a long integer, which keeps its digits as a string.
      const keepDigits = (_, value) => (isLongInteger(JSON.stringify(value)) ? String(value) : value)
      expect(filled).toEqual({ list: [JSON.parse(output, keepDigits).field] })
    }),
  ))

test('a command or a decision is a whole word, in any letter case and spacing', () =>
  holds(
    fc.property(
      blank,
      anyCase('/stop'),
      anyCase('once'),
      fc.stringMatching(/^ ?[!-~]+$/),
      (space, stop, once, more) => {
        expect(findCommand(space + stop + space)).toHaveProperty('summary', findCommand('/stop').summary)
        expect(parseDecision(space + once + space, true)).toEqual({ decision: 'approve' })
        expect([findCommand(`/new${more}`), findCommand(more + stop)]).toEqual([undefined, undefined])
        // `/stop` takes one word. With anything else after it, it is no command.
        const word = /^ `?([\w-]+)`?$/.exec(more)?.[1]?.toLowerCase()
        expect(findCommand(stop + more)).toEqual(word && expect.objectContaining({ given: word }))
        expect([parseDecision(once + more, true), parseDecision(`always${more}`, true)]).toEqual([
          undefined,
          undefined,
        ])
        expect(parseDecision(`deny ${once}`, true)).toEqual({ decision: 'deny', reason: once })
      },
    ),
  ))

test('a paste arrives whole and presses no Enter, wherever the terminal cuts it', () =>
  holds(
    fc.property(fc.array(fc.stringMatching(/^[ -~é]+$/), { minLength: 1 }), cuts, (lines, places) => {
      const pastes = createPastes()
      const pieces = cutAt(`see \x1b[200~${lines.join('\r')}\x1b[201~!`, places)
      const keys = pieces.map(pastes.keys).join('')
      expect(keys).not.toMatch(/[\r\n]/)
      expect(pastes.expand(keys)).toBe(`see ${lines.join('\n')}!`)
    }),
  ))

test('search terms do not depend on letter case, spacing or Unicode’s form', () => {
  const words = fc.array(fc.stringMatching(/^[a-zéñøж\d退款]+$/))
  holds(
    fc.property(
      words,
      fc.constantFrom('\r\n', '\u00a0', ', '),
      fc.constantFrom('NFC', 'NFD'),
      (all, gap, form) => {
        const terms = termsOf(`${all.join(gap)} Refunds`.toUpperCase().normalize(form))
        expect(terms).toEqual([...all.flatMap(termsOf), 'refund'])
      },
    ),
  )
})

test('a filter’s flag is cut at its first "=", and a number stands for its text too', () =>
  holds(
    fc.property(fc.stringMatching(/^[\w.]+$/), textWith('=', '\n'), fc.integer(), (path, text, number) => {
      const filter = readFilter([`${path}=x${text}`, `${path}=${number}`])
      expect(Object.entries(filter)).toEqual([[path, [`x${text}`, `${number}`, number]]])
    }),
  ))
