/** The pool task that turns an OpenAPI document into plain data: for each operation, a tool's input and a request's template. */
import { messageOf, quote, withoutEndSlash } from '@turnkeep/contracts'
import { adaptSchema } from '../../json-schema/adapt.ts'
import type { Schema } from '../../json-schema/references.ts'
import type { RequestTemplate } from '../http/request.ts'
import type { Namespace } from '../mcp/names.ts'
import { asText, type Document, parseDocument, shorten, Unusable } from './document.ts'
import {
  type Filters,
  findUnmatchedFilters,
  isSelected,
  type ListedOperation,
  listOperations,
} from './listing.ts'
import { declaredParameters, readParameters } from './parameters.ts'
import { acceptOf, readBody } from './request-body.ts'
import { SchemaCopier } from './schemas.ts'
import {
  chooseTokenPlace,
  isReservedHeader,
  normaliseHeader,
  type TokenPlace,
  tokenPlacesOf,
} from './security.ts'
import { serverOf } from './servers.ts'

const MAX_OPERATIONS = 5000
/** For all the operations together, which the main thread has to take in at once. */
const MAX_CHARS = 16_000_000
const MAX_DESCRIPTION_CHARS = 1000
const CHOOSE_FEWER = 'Choose fewer with include or exclude.'

/** What of the config decides how a document is read. */
export interface ReadSettings extends Filters {
  namespace: Namespace
  specUrl: string | undefined
  baseUrl: string | undefined
  /** The names of the headers that the config sets. */
  headers: string[]
  /** Where the config puts the token. */
  tokenHeader: string | undefined
  tokenQuery: string | undefined
}

export interface Operation extends Pick<ListedOperation, 'name' | 'id'> {
  description: string
  input: Schema
  unchecked: string[]
  template: RequestTemplate
  accept: string
  tokenPlace: TokenPlace
}

export interface Operations {
  operations: Operation[]
  /** The ids and names of the operations that were filtered out or could not be read. */
  others: string[]
  /** A sentence for each thing that an operator should mend. */
  problems: string[]
}

function describe({ method, path, operation, pathItem }: ListedOperation): string {
  const summary = asText(operation.summary ?? pathItem.summary).trim()
  const details = asText(operation.description ?? pathItem.description).trim()
  const text = shorten(
    details.startsWith(summary) ? details : `${summary}\n${details}`,
    MAX_DESCRIPTION_CHARS,
  )
  return [operation.deprecated === true && 'Deprecated.', text, `(${method} ${path})`]
    .filter(Boolean)
    .join(' ')
}

/** Some documents tell operations of one path apart by a query or a fragment. */
function addressOf(server: string, written: string): Pick<RequestTemplate, 'base' | 'path' | 'query'> {
  const [, path = '', query = ''] = /^\/?([^?#]*)\??([^#]*)/.exec(written) ?? []
  if (/(^|\/)(\.|%2e){2}(\/|$)|[\\\p{Cc}]/iu.test(path))
    throw new Unusable('Its path could lead out of the base URL.')
  const base = new URL(server)
  const queries = [base.search.slice(1), query].filter(Boolean)
  base.search = base.hash = ''
  return { base: withoutEndSlash(base.href), path: `/${path}`, query: queries.join('&') }
}

function inputOf(
  document: Document,
  fields: readonly { argument: string; schema: Schema; isRequired: boolean }[],
): Pick<Operation, 'input' | 'unchecked'> {
  const copier = new SchemaCopier(document)
  const properties = Object.fromEntries(fields.map(({ argument, schema }) => [argument, copier.copy(schema)]))
  const required = fields.filter(({ isRequired }) => isRequired).map(({ argument }) => argument)
  const $defs = copier.definitions()
  const { schema: input, unchecked } = adaptSchema({
    schema: {
      type: 'object',
      properties,
      ...(required.length > 0 && { required }),
      // A misspelt filter would otherwise be dropped, and the call would reach more than was meant.
      additionalProperties: false,
      ...(Object.keys($defs).length > 0 && { $defs }),
    },
    bound: [],
  })
  return { input, unchecked: copier.isCut ? [...unchecked, 'the input: its deepest parts'] : unchecked }
}

function createReader(document: Document, settings: ReadSettings): (listed: ListedOperation) => Operation {
  const places = tokenPlacesOf(document)
  const keysIn = (place: string): string[] =>
    [...places.values()].filter((each) => each.in === place).map(({ name }) => name)
  const setHeaders = settings.headers.map(normaliseHeader)
  const isSet = (header: string): boolean => setHeaders.includes(normaliseHeader(header))
  const keyHeaders = [...keysIn('header'), settings.tokenHeader ?? ''].map(normaliseHeader)
  const reserved = [
    ...keysIn('query'),
    ...keysIn('cookie'),
    ...(settings.tokenQuery ? [settings.tokenQuery] : []),
  ]

  return (listed) => {
    const { name, id, method, operation } = listed
    const address = addressOf(settings.baseUrl ?? serverOf(document, listed, settings.specUrl), listed.path)
    const fixedQuery = new URLSearchParams(address.query)
    function isHidden(place: string, parameter: string): boolean {
      if (place === 'header')
        return (
          isReservedHeader(parameter) || isSet(parameter) || keyHeaders.includes(normaliseHeader(parameter))
        )
      return (
        place !== 'path' && (reserved.includes(parameter) || (place === 'query' && fixedQuery.has(parameter)))
      )
    }
    const declared = declaredParameters(document, listed)
    const body = readBody(document, operation, declared)
    const parameters = readParameters(document, `${address.path}?${address.query}`, declared, {
      hasBody: body !== undefined,
      isHidden,
    })
    return {
      name,
      id,
      description: describe(listed),
      ...inputOf(document, [
        ...parameters.map((each) => ({ ...each, argument: each.parameter.argument })),
        ...(body ? [{ ...body, argument: 'body' }] : []),
      ]),
      template: {
        ...address,
        method,
        reserved,
        parameters: parameters.map(({ parameter }) => parameter),
        body: body?.template,
      },
      accept: acceptOf(document, operation),
      tokenPlace: chooseTokenPlace(document, operation, places, isSet),
    }
  }
}

/** One sentence for all the operations that have the same fault. */
function describeLeftOut(reason: string, [first, ...more]: readonly string[]): string {
  return `${quote(first ?? '')}${more.length > 0 ? ` and ${more.length} more are` : ' is'} left out. ${reason}`
}

function readAll(document: Document, settings: ReadSettings): Operations {
  const { operations: all, problems } = listOperations(document, settings.namespace)
  if (all.length === 0) throw new Unusable(problems[0] ?? 'It has no operations under "paths".')
  const selected = all.filter((each) => isSelected(each, settings))
  if (selected.length > MAX_OPERATIONS)
    throw new Unusable(
      `It has ${selected.length} operations, and the limit is ${MAX_OPERATIONS}. ${CHOOSE_FEWER}`,
    )

  const read = createReader(document, settings)
  const operations: Operation[] = []
  const leftOut = new Map<string, string[]>()
  let chars = 0
  for (const listed of selected) {
    try {
      const operation = read(listed)
      chars += JSON.stringify(operation).length
      operations.push(operation)
    } catch (error) {
      const reason =
        error instanceof Unusable
          ? error.message
          : `It could not be read (${messageOf(error).split('\n')[0]}).`
      leftOut.set(reason, [...(leftOut.get(reason) ?? []), `${listed.method} ${listed.path}`])
    }
    if (chars > MAX_CHARS)
      throw new Unusable(`Its tools have more than ${MAX_CHARS} characters. ${CHOOSE_FEWER}`)
  }
  const unmatched = findUnmatchedFilters(all, settings)
  if (operations.length === 0)
    throw new Unusable([...leftOut.keys(), ...unmatched][0] ?? 'include and exclude leave no operation.')
  const kept = new Set(operations.map(({ name }) => name))
  return {
    operations,
    others: all.flatMap(({ id, name }) => (kept.has(name) ? [] : [id, name])),
    problems: [...unmatched, ...problems, ...[...leftOut].map((entry) => describeLeftOut(...entry))],
  }
}

/** Gives a sentence if no operation can be used. */
export function readOpenApi({
  bytes,
  settings,
}: {
  bytes: Uint8Array
  settings: ReadSettings
}): Operations | string {
  try {
    return readAll(parseDocument(bytes), settings)
  } catch (error) {
    if (error instanceof Unusable) return error.message
    throw error
  }
}
