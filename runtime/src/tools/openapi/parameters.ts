/** Reads an operation's parameters, from either version of OpenAPI. */
import { quote } from '@turnkeep/contracts'
import { asList, asSchema, type Schema } from '../../json-schema/references.ts'
import { type Parameter, placeholdersOf } from '../http/request.ts'
import type { Style } from '../http/styles.ts'
import { asText, type Document, follow, tryToFollow, Unusable } from './document.ts'
import type { ListedOperation } from './listing.ts'
import { HEADER_NAME } from './security.ts'

/** In the order in which they get a name that several have. */
const PLACES = ['path', 'query', 'header', 'cookie'] as const
/** It leaves room for what tells two such names apart. */
const MAX_ALTERED_NAME_CHARS = 50
const STYLES = ['simple', 'label', 'matrix', 'form', 'spaceDelimited', 'pipeDelimited', 'deepObject']
const COLLECTION_STYLES = new Map([
  ['ssv', 'spaceDelimited'],
  ['tsv', 'tabDelimited'],
  ['pipes', 'pipeDelimited'],
])

export interface ReadParameter {
  parameter: Parameter
  /** As the document has it. */
  schema: Schema
  isRequired: boolean
}

/** The operation's own, and those of its path that it does not replace. */
export function declaredParameters(document: Document, { pathItem, operation }: ListedOperation): Schema[] {
  const all = [...asList(pathItem.parameters), ...asList(operation.parameters)].map((each) =>
    follow(document, each),
  )
  const misplaced = all.find((each) => ![...PLACES, 'body', 'formData'].includes(asText(each.in)))
  if (misplaced)
    throw new Unusable(
      `The parameter ${quote(asText(misplaced.name))} has an unknown "in", ${quote(asText(misplaced.in))}.`,
    )
  const keyOf = ({ in: place, name }: Schema): string =>
    `${place} ${place === 'header' ? asText(name).toLowerCase() : name}`
  return [...new Map(all.map((each) => [keyOf(each), each])).values()]
}

/** OpenAPI 2 has a schema's keywords on the parameter itself. */
export function schemaOfParameter(document: Document, declared: Schema): Schema {
  const { name: _name, in: _in, required: _required, schema, content, description, ...rest } = declared
  const {
    collectionFormat: _format,
    allowEmptyValue: _empty,
    style: _style,
    explode: _explode,
    ...keywords
  } = rest
  const given = schema ?? asSchema(Object.values(asSchema(content))[0]).schema ?? keywords
  return {
    ...(tryToFollow(document, given) ?? asSchema(given)),
    ...(description !== undefined && { description }),
  }
}

export function styleOf({ isSwagger }: Pick<Document, 'isSwagger'>, declared: Schema): Style {
  const { collectionFormat, content, style, explode, allowReserved } = declared
  if (isSwagger)
    return { style: COLLECTION_STYLES.get(asText(collectionFormat)), explode: collectionFormat === 'multi' }
  if (Object.keys(asSchema(content)).some((type) => type.includes('json'))) return { style: 'json' }
  if (style && !STYLES.includes(asText(style)))
    throw new Unusable(`${quote(asText(style))} is no parameter style.`)
  return {
    style: asText(style) || undefined,
    explode: typeof explode === 'boolean' ? explode : undefined,
    allowReserved: allowReserved === true,
  }
}

/** Anthropic refuses a whole request for one argument such as `page[size]` or `$top`, so they are `page_size` and `top`. */
function toArgumentName(name: string): string {
  if (/^[\w.-]{1,64}$/.test(name)) return name
  return (name.match(/[\w.-]+/g)?.join('_') ?? 'parameter').slice(0, MAX_ALTERED_NAME_CHARS)
}

/**
 * Each is an argument of its own name. If the body or an earlier parameter has that name, its place goes before it, as
 * in `query_id`. A placeholder that the document forgot to declare is a string.
 */
export function readParameters(
  document: Document,
  path: string,
  declared: readonly Schema[],
  { hasBody, isHidden }: { hasBody: boolean; isHidden(place: string, name: string): boolean },
): ReadParameter[] {
  const inPath = [...new Set(placeholdersOf(path))].map(
    (name) =>
      declared.find((each) => each.in === 'path' && asText(each.name) === name) ?? { name, type: 'string' },
  )
  const taken = new Set(hasBody ? ['body'] : [])
  const names = new Set([...inPath, ...declared].map(({ name }) => name))
  return PLACES.flatMap((place) =>
    (place === 'path' ? inPath : declared.filter((each) => each.in === place)).flatMap(
      (each): ReadParameter[] => {
        const name = asText(each.name)
        if (name === '') throw new Unusable(`A parameter in its ${place} has no name.`)
        if (isHidden(place, name)) return []
        if (place === 'header' && !HEADER_NAME.test(name))
          throw new Unusable(`${quote(name)} is no header’s name.`)
        let argument = toArgumentName(name)
        while (taken.has(argument) || (argument !== name && names.has(argument)))
          argument = argument.startsWith(place) ? `${argument}_` : `${place}_${argument}`
        taken.add(argument)
        return [
          {
            parameter: { argument, name, in: place === 'path' ? 'url' : place, ...styleOf(document, each) },
            schema: schemaOfParameter(document, each),
            isRequired: place === 'path' || each.required === true,
          },
        ]
      },
    ),
  )
}
