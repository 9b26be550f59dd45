/** Turns a server's form into questions in the conversation, one for each field, and the replies into its values. */
import type { ElicitRequest, ElicitResult } from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import { truncate } from '../presentation.ts'

const MAX_FIELDS = 10
const MAX_TRIES = 3
const MAX_MESSAGE_CHARS = 2000
const MAX_LABEL_CHARS = 200
const MAX_OPTIONS = 8
const MAX_LISTED_CHARS = 1000

const DECLINE = 'Decline'
const SKIP = 'Skip'
const YES = /^(y|yes|true|ok|是|好)$/i
const NO = /^(n|no|false|否|不)$/i

/** Gives the person's reply, or undefined if none comes. */
export type Ask = (text: string, options: string[]) => Promise<string | undefined>

const Titled = z.array(z.object({ const: z.string(), title: z.string() }))

/** Every kind of field that the protocol has, as one type. */
const Field = z
  .object({
    type: z.string(),
    title: z.string(),
    description: z.string(),
    default: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]),
    format: z.string(),
    minimum: z.number(),
    maximum: z.number(),
    minLength: z.number(),
    maxLength: z.number(),
    minItems: z.number(),
    maxItems: z.number(),
    enum: z.array(z.string()),
    enumNames: z.array(z.string()),
    oneOf: Titled,
    items: z.object({ enum: z.array(z.string()), anyOf: Titled }).partial(),
  })
  .partial()
type Field = z.infer<typeof Field>
type Value = NonNullable<Field['default']>

const FORMATS = new Map<string, [z.ZodType, string]>([
  ['email', [z.email(), 'an email address']],
  ['uri', [z.url(), 'a web address']],
  ['date', [z.iso.date(), 'a date such as 2030-12-31']],
  ['date-time', [z.iso.datetime({ offset: true }), 'a time such as 2030-12-31T09:30:00Z']],
])

const isSame = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase()

const isWithin = (count: number, min = Number.NEGATIVE_INFINITY, max = Number.POSITIVE_INFINITY): boolean =>
  count >= min && count <= max

function describeRange(min: number | undefined, max: number | undefined, unit = ''): string {
  const limits = [min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`].filter(
    Boolean,
  )
  return limits.length > 0 ? ` (${limits.join(' and ')}${unit})` : ''
}

/** How one field is asked for. `read` gives undefined for a reply that does not fit. */
interface Reader {
  wanted: string
  options: string[]
  read(reply: string): Value | undefined
}

const yesOrNo: Reader = {
  wanted: 'yes or no',
  options: ['Yes', 'No'],
  read: (reply) => YES.test(reply) || (NO.test(reply) ? false : undefined),
}

function readerOfChoices(field: Field, choices: z.infer<typeof Titled>): Reader {
  const options = choices.map(({ title }) => truncate(title, MAX_LABEL_CHARS))
  const listed = truncate(options.join(', '), MAX_LISTED_CHARS)
  const pick = (reply: string): string | undefined =>
    (
      choices.find(({ title }) => title === reply) ??
      choices.find((choice, index) => isSame(options[index] ?? '', reply) || isSame(choice.const, reply))
    )?.const
  if (field.type !== 'array') return { wanted: `one of: ${listed}`, options, read: pick }
  return {
    wanted: `any of these, with commas between${describeRange(field.minItems, field.maxItems)}: ${listed}`,
    options: [],
    read(reply) {
      const parts = pick(reply) === undefined ? reply.split(/[,，]/) : [reply]
      const picked = [...new Set(parts.map((part) => pick(part.trim())))]
      return picked.every((each) => each !== undefined) &&
        isWithin(picked.length, field.minItems, field.maxItems)
        ? picked
        : undefined
    },
  }
}

function readerOf(field: Field): Reader {
  const { type, enumNames, items, minimum, maximum, minLength, maxLength } = field
  const choices =
    field.oneOf ??
    items?.anyOf ??
    (field.enum ?? items?.enum)?.map((value, index) => ({ const: value, title: enumNames?.[index] ?? value }))
  if (choices) return readerOfChoices(field, choices)
  if (type === 'boolean') return yesOrNo
  if (type === 'number' || type === 'integer') {
    // No more digits than a number keeps.
    const digits = type === 'integer' ? /^-?\d{1,15}$/ : /^-?(?=.{1,16}$)\d+(\.\d+)?$/
    return {
      wanted: `a ${type === 'integer' ? 'whole ' : ''}number${describeRange(minimum, maximum)}`,
      options: [],
      read: (reply) =>
        digits.test(reply) && isWithin(Number(reply), minimum, maximum) ? Number(reply) : undefined,
    }
  }
  const [format, kind] = FORMATS.get(field.format ?? '') ?? [z.string(), 'text']
  return {
    wanted: kind + describeRange(minLength, maxLength, ' characters'),
    options: [],
    read: (reply) =>
      format.safeParse(reply).success && isWithin([...reply].length, minLength, maxLength)
        ? reply
        : undefined,
  }
}

type Reply = { value: Value | undefined } | 'decline' | 'cancel'

/** A reply that does not fit is asked for again. Nothing is ever guessed. */
async function askFor(ask: Ask, opening: string, reader: Reader, skipping?: string): Promise<Reply> {
  const others = skipping ? [SKIP, DECLINE] : [DECLINE]
  const options = [...(reader.options.length > MAX_OPTIONS ? [] : reader.options), ...others]
  const how = `Answer with ${reader.wanted}.${skipping ? ` “${SKIP}” ${skipping}.` : ''}`
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const start = tries === 0 ? opening : `That does not fit. This is try ${tries + 1} of ${MAX_TRIES}.`
    const reply = (await ask(`${start}\n${how}`, options))?.trim()
    if (reply === undefined) return 'cancel'
    const isChoice = reader.options.some((option) => isSame(option, reply))
    if (!isChoice && isSame(reply, DECLINE)) return 'decline'
    if (!isChoice && skipping && isSame(reply, SKIP)) return { value: undefined }
    const value = reader.read(reply)
    if (value !== undefined) return { value }
  }
  return 'cancel'
}

export async function fillForm(
  server: string,
  params: ElicitRequest['params'],
  ask: Ask,
): Promise<ElicitResult> {
  if (!('requestedSchema' in params)) return { action: 'decline' }
  const { properties, required = [] } = params.requestedSchema
  const fields = Object.entries(properties)
  if (fields.length > MAX_FIELDS) return { action: 'decline' }
  const opening = `The MCP server “${server}” asks: ${truncate(params.message, MAX_MESSAGE_CHARS)}`
  if (fields.length === 0) {
    const reply = await askFor(ask, opening, yesOrNo)
    if (typeof reply === 'string') return { action: reply }
    return reply.value ? { action: 'accept', content: {} } : { action: 'decline' }
  }

  const values: [string, Value][] = []
  for (const [index, [name, given]] of fields.entries()) {
    const field = Field.parse(given)
    const label = [field.title ?? name, field.description]
      .flatMap((text) => (text ? truncate(text, MAX_LABEL_CHARS) : []))
      .join(': ')
    const place = fields.length > 1 ? `${index + 1} of ${fields.length}. ` : ''
    const usual = field.default !== undefined && `gives ${truncate(String(field.default), MAX_LABEL_CHARS)}`
    const skipping = usual || (required.includes(name) ? undefined : 'leaves it out')
    const start = `${index === 0 ? `${opening}\n\n` : ''}${place}${label}`
    const reply = await askFor(ask, start, readerOf(field), skipping)
    if (typeof reply === 'string') return { action: reply }
    const value = reply.value ?? field.default
    if (value !== undefined) values.push([name, value])
  }
  return { action: 'accept', content: Object.fromEntries(values) }
}

/** For the model, which sees neither the questions nor the replies. */
export function describeElicitation(message: string, result: ElicitResult): string {
  const ending = {
    accept: `The person answered: ${JSON.stringify(result.content)}`,
    decline: 'That was declined, by the person or because nobody can be asked here.',
    cancel: 'No usable answer came in time.',
  }[result.action]
  return `[The server asked: ${truncate(message, MAX_LABEL_CHARS)} ${ending}]`
}
