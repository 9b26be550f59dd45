/**
 * Fills a tool's input into the template of its request. Whatever the input holds, the request goes to the template's
 * host and path, and one argument cannot set another's parameter.
 */
import type { ToolInput } from '@turnkeep/contracts'
import { type Body, type BodyTemplate, writeBody } from './bodies.ts'
import {
  escapeForUrl,
  isSpread,
  joinPairs,
  type Pair,
  type Style,
  writeInline,
  writePairs,
} from './styles.ts'

export interface Parameter extends Style {
  /** Its key in the input. */
  argument: string
  name: string
  /** `url` is a `{name}` in the template's path or query. */
  in: 'url' | 'query' | 'header' | 'cookie'
}

export interface RequestTemplate {
  method: string
  /** The scheme and the host, and any start of the path that has no placeholder. */
  base: string
  path: string
  /** Without its `?`. */
  query: string
  parameters: Parameter[]
  /** Names in the query that no argument may set, such as that of a key. */
  reserved?: string[]
  /** Where the arguments go that are no parameters. Without it, the argument `body` is the body. */
  rest?: 'query' | 'body'
  body?: BodyTemplate | undefined
}

export interface FilledRequest {
  url: URL
  headers: Record<string, string>
  cookies: string
  body: Body | undefined
}

export const PLACEHOLDER: RegExp = /\{([^{}/]+)\}/g
/** With this in the query, many frameworks take a request for one of another method. */
const METHOD_OVERRIDE = '_method'

export const placeholdersOf = (text: string): string[] =>
  [...text.matchAll(PLACEHOLDER)].map(([, name = '']) => name)

/** The message follows the argument's name. */
export class UnsendableArgument extends Error {
  readonly argument: string

  constructor(argument: string, message: string) {
    super(message)
    this.argument = argument
  }
}

type Given = Parameter & { value: unknown }

const isAbsent = (value: unknown): boolean => value === undefined || value === null

/** Some proxies unescape a slash before they resolve `..`, so a value may not hold such a step either. */
const hasDotStep = (segment: string): boolean => /(^|%2F|%5C)(\.|%2E){1,2}($|%2F|%5C|;|%3B)/i.test(segment)

function fillSegment(segment: string, given: readonly Given[]): string {
  let last: Given | undefined
  const filled = segment.replace(PLACEHOLDER, (placeholder, name: string) => {
    const parameter = given.find((each) => each.name === name)
    if (!parameter) return placeholder
    last = parameter
    const written = isAbsent(parameter.value)
      ? ''
      : writeInline(name, parameter.value, parameter, escapeForUrl)
    if (written === '')
      throw new UnsendableArgument(parameter.argument, 'is part of the path, so it cannot be empty')
    return written
  })
  if (last && hasDotStep(filled))
    throw new UnsendableArgument(
      last.argument,
      'is part of the path, so it cannot have "." or ".." as a step',
    )
  return filled
}

/** A part such as `q={text}` is left out if its argument is. */
function fillQueryPart(part: string, given: readonly Given[]): string {
  let isComplete = true
  const filled = part.replace(PLACEHOLDER, (placeholder, name: string) => {
    const parameter = given.find((each) => each.name === name)
    if (!parameter) return placeholder
    isComplete &&= !isAbsent(parameter.value)
    return isComplete ? writeInline(name, parameter.value, parameter, escapeForUrl) : ''
  })
  return isComplete ? filled : ''
}

/** Frameworks read `Customer` and `customer[]` as `customer`. */
const stemOf = (name: string): string =>
  name
    .toLowerCase()
    .replace(/(?<=.)\[.*/s, '')
    .trim()

function pairsOf({ query, parameters, reserved = [] }: RequestTemplate, given: Given): Pair[] {
  if (isSpread(given.value, given)) {
    const others = parameters.filter(({ argument }) => argument !== given.argument).map(({ name }) => name)
    const taken = [...others, ...reserved, ...new URLSearchParams(query).keys(), METHOD_OVERRIDE].map(stemOf)
    const key = Object.keys(given.value).find((each) => taken.includes(stemOf(each)))
    if (key !== undefined)
      throw new UnsendableArgument(
        given.argument ? `${given.argument}.${key}` : key,
        'cannot be sent, because the request uses that name for something else',
      )
  }
  return writePairs(given.name, given.value, given)
}

function headerOf(given: Given): [string, string] {
  const value = writeInline(given.name, given.value, given, String)
  if (/[^\x20-\x7e]/.test(value))
    throw new UnsendableArgument(given.argument, 'goes into a header, so it must be one line of ASCII')
  return [given.name.toLowerCase(), value]
}

/** Throws an `UnsendableArgument`. */
export function fillRequest(template: RequestTemplate, input: ToolInput): FilledRequest {
  const { base, path, query, parameters, rest, body } = template
  const given = parameters.map(
    (parameter): Given => ({
      ...parameter,
      value: Object.hasOwn(input, parameter.argument) ? input[parameter.argument] : undefined,
    }),
  )
  const others = Object.fromEntries(
    Object.entries(input).filter(([key]) => !parameters.some(({ argument }) => argument === key)),
  )
  if (rest === 'query') given.push({ argument: '', name: '', in: 'query', value: others })
  const at = (place: Parameter['in']): Given[] => given.filter((each) => each.in === place)
  const pairsAt = (place: Parameter['in']): Pair[] => at(place).flatMap((each) => pairsOf(template, each))

  const segments = path.split('/').map((segment) => fillSegment(segment, at('url')))
  const parts = [
    ...query.split('&').map((part) => fillQueryPart(part, at('url'))),
    joinPairs(pairsAt('query')),
  ]
  const url = new URL(base + segments.join('/'))
  url.search = parts.filter(Boolean).join('&')
  const headers = at('header').filter(({ value }) => !isAbsent(value))
  const content = rest === 'body' ? others : input.body
  return {
    url,
    headers: Object.fromEntries(headers.map(headerOf)),
    cookies: joinPairs(pairsAt('cookie'), '; '),
    body: body && content !== undefined ? writeBody(body, content) : undefined,
  }
}
