/** Parses an OpenAPI document, and follows its references. Nothing outside the document is ever fetched. */
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js'
import { messageOf, quote } from '@turnkeep/contracts'
import * as Predicate from 'effect/Predicate'
import { parse } from 'yaml'
import { asSchema, createResolver, type Schema } from '../../json-schema/references.ts'

const MAX_REFERENCE_CHAIN = 50

/** The document, or one of its operations, cannot be used. The message is a sentence. */
export class Unusable extends Error {}

export interface Document {
  root: Schema
  /** OpenAPI 2, which has other words for bodies, styles, servers and security schemes. */
  isSwagger: boolean
  /** The target of the part's `$ref`, or undefined. */
  resolve(part: Schema): unknown
}

export const asText = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : ''

export function shorten(text: string, length: number): string {
  const trimmed = text.trim()
  return trimmed.length > length ? `${trimmed.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : trimmed
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new Unusable('It is not text in UTF-8. Save it in that encoding.')
  }
}

function parseText(text: string): unknown {
  if (/^\s*</.test(text))
    throw new Unusable(
      'It is a web page or XML. Name the JSON or YAML document itself, not a page that shows it.',
    )
  const isJson = /^\s*\{/.test(text)
  try {
    // The task's limits on time and memory bound what aliases can cost.
    return isJson
      ? JSON.parse(text)
      : parse(text, { merge: true, uniqueKeys: false, maxAliasCount: -1, logLevel: 'error' })
  } catch (error) {
    const [reason = ''] = messageOf(error)
      .replace(/at position (\d+).*/, (_, at) => `at line ${text.slice(0, Number(at)).split('\n').length}`)
      .split(isJson ? /, (?:\.\.\.)?"/ : ':\n')
    throw new Unusable(`It is not valid ${isJson ? 'JSON' : 'YAML'}: ${shorten(reason, 200)}.`)
  }
}

export function parseDocument(bytes: Uint8Array): Document {
  const text = decode(bytes)
  if (text.trim() === '') throw new Unusable('It is empty.')
  const root = asSchema(parseText(text))
  const version = asText(root.openapi ?? root.swagger ?? root.swaggerVersion).trim()
  if (version === '')
    throw new Unusable('It is no OpenAPI document, as it has no "openapi" or "swagger" version.')
  if (!/^(2(\.0)?|3(\.[01](\..*)?)?)$/.test(version))
    throw new Unusable(`It is of version ${quote(version)}. Turnkeep reads OpenAPI 2.0, 3.0 and 3.1.`)
  return { root, isSwagger: version.startsWith('2'), resolve: createResolver(root) }
}

/** The part itself, or what its `$ref` leads to, under the part's own keys. Undefined if it leads nowhere. */
export function tryToFollow(document: Document, part: unknown, depth = 0): Schema | undefined {
  const { $ref, ...own } = asSchema(part)
  if (typeof $ref !== 'string') return asSchema(part)
  const target = document.resolve(asSchema(part))
  if (!Predicate.isObject(target) || depth >= MAX_REFERENCE_CHAIN) return undefined
  const followed = tryToFollow(document, target, depth + 1)
  return followed && { ...followed, ...own }
}

export function follow(document: Document, part: unknown): Schema {
  const followed = tryToFollow(document, part)
  if (followed) return followed
  const reference = asText(asSchema(part).$ref)
  throw new Unusable(
    reference.startsWith('#')
      ? `The reference ${quote(reference)} leads nowhere in the document.`
      : `The reference ${quote(reference)} leads to another file. Bundle the document into one.`,
  )
}
