/** What the strict providers share. Their rules are written from the vendors' documentation and error messages. */

import { createHash } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import type { ModelEvent, ModelRequest } from '@turnkeep/contracts'

/** A model's response. Reasoning is signed, and each call is a name and its arguments. */
export interface Answer {
  reasoning?: string
  text?: string
  calls?: [string, object?][]
  finish?: 'length' | 'refused'
}

/** A request, in the same words for every provider. */
export interface Said {
  role: 'user' | 'assistant' | 'tool'
  text: string
}

export interface StrictProvider {
  /** With the model's name as its first group, where the body lacks it. */
  path: RegExp
  /** A model of the vendor's that reasons unasked. */
  model: string
  /** The JSON that the product sends for a request. */
  wire(request: ModelRequest): Record<string, unknown>
  read(events: AsyncIterable<unknown>): AsyncIterable<ModelEvent>
  objections(body): Iterable<string>
  transcript(body): Said[]
  /** The conversation and what frames it, in the order in which a cache reads them. */
  prefix(body): unknown[]
  /** The signed reasoning that the request sends back. */
  replayed(body): unknown[]
  /** Usage is always 100 tokens in, 60 of them from the cache, and 20 out. */
  events(answer: Answer, body): object[]
  error(status: number, message: string): object
  overflow: string
  errorHeaders?(status: number): Record<string, string>
  /** For a stream that is not of server-sent events. */
  stream?: { mediaType: string; encode(event): Buffer }
  /** A cloud's entry in a config, with good credentials. */
  settings?(origin: string): object
  /** What a cloud answers before any model sees the request: to wrong credentials, a missing model or no prompt. */
  gate?(
    request: IncomingMessage,
    body,
    text: string,
  ): { status: number; json: object; headers?: object } | undefined
}

/** What the clouds accept, and the one model that they lack. */
export const CLOUD_KEY = 'the-key-of-the-cloud'
export const ISSUED_TOKEN = 'the-token-that-was-issued'
export const MISSING_MODEL = 'missing'

export const vectorOf = (text: string) => [text.length, 4]

export const asJson = (value: unknown) => JSON.parse(JSON.stringify(value))

export const sign = (...facts: unknown[]) =>
  createHash('sha256').update(JSON.stringify(facts)).digest('base64')

export const isBlank = (text: unknown) => typeof text !== 'string' || text.trim() === ''

export const isObject = (value: unknown) =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export const halves = (text: string) => {
  const characters = [...text]
  const middle = characters.length >> 1
  return [characters.slice(0, middle).join(''), characters.slice(middle).join('')].filter(Boolean)
}

export function* repeated(what: string, values: string[]) {
  const seen = new Set()
  for (const value of values) {
    if (seen.has(value)) yield `${what} ${value} is not unique`
    seen.add(value)
  }
}

export function* unmatched(what: string, pattern: RegExp, values: string[]) {
  for (const value of values) {
    if (typeof value !== 'string' || !pattern.test(value))
      yield `${what} ${JSON.stringify(value)} must match ${pattern}`
  }
}

export function* brokenText(body: unknown) {
  if (/(?<!\\)(\\\\)*\\ud[89a-f]/.test(JSON.stringify(body))) yield 'the body holds half of a surrogate pair'
}

export function* schemaObjections(root) {
  if (root?.type !== 'object' || !isObject(root.properties))
    yield 'a schema must be an object with properties'
  for (const key of ['oneOf', 'anyOf', 'allOf', 'enum', 'not', '$ref', '$schema']) {
    if (root?.[key]) yield `a schema may not have ${key} at the top level`
  }
  const waiting = [root]
  for (const schema of waiting) {
    if (typeof schema !== 'object' || schema === null) continue
    if (schema.type === 'array' && !isObject(schema.items)) yield 'an array’s items must be one schema'
    if (typeof schema.$ref === 'string') {
      const steps = schema.$ref.split('/').slice(1)
      if (!steps.reduce((at, step) => at?.[step], root)) yield `${schema.$ref} leads nowhere`
    }
    waiting.push(...Object.values(schema))
  }
}

/** What the structured output of OpenAI and Anthropic both refuse. */
export function* outputSchemaObjections(schema, requiresEveryProperty = false) {
  const {
    type,
    properties = {},
    required = [],
    additionalProperties,
    items,
    anyOf,
    enum: _,
    ...rest
  } = schema
  for (const keyword of Object.keys(rest)) yield `${keyword} is not supported in an output schema`
  if (typeof type !== 'string' && !anyOf) yield 'an output schema must have a type'
  if (type === 'array' && !items) yield 'an array in an output schema needs items'
  if (type === 'object' && additionalProperties !== false) yield 'additionalProperties must be false'
  if (requiresEveryProperty && Object.keys(properties).some((name) => !required.includes(name)))
    yield 'required must include every key in properties'
  for (const inner of [...Object.values(properties), ...(anyOf ?? []), ...(items ? [items] : [])])
    yield* outputSchemaObjections(inner, requiresEveryProperty)
}

export function* openAiFormatObjections(format, messages) {
  if (format?.type === 'json_object' && !/json/i.test(JSON.stringify(messages)))
    yield 'the messages must contain the word "json" to use json_object'
  if (format?.type !== 'json_schema') return
  yield* unmatched('format name', /^[\w-]{1,64}$/, [format.name])
  if (format.schema.type !== 'object') yield 'an output schema must be of type "object"'
  yield* outputSchemaObjections(format.schema, format.strict)
}
