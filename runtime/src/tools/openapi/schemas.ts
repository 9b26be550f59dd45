/**
 * Copies the schemas of one operation out of its document, as they apply to a request.
 *
 * - A `readOnly` property is left out, and so is not required.
 * - A `default` moves into the description. Validation would fill it in, and a PATCH would then reset that field.
 * - A reference is pointed at `$defs`, so a circular schema stays finite. In some documents every schema leads to every
 *   other, so past a limit the farthest ones take any value.
 */
import * as Predicate from 'effect/Predicate'
import { SCHEMA_KEYWORDS, SCHEMA_LIST_KEYWORDS } from '../../json-schema/keywords.ts'
import { asList, asSchema, type Schema } from '../../json-schema/references.ts'
import { asText, type Document, shorten, tryToFollow } from './document.ts'

const MAX_SCHEMAS = 1000
const MAX_DEPTH = 20
const MAX_DESCRIPTION_CHARS = 500
const MAX_DEFAULT_CHARS = 100
const MAP_KEYWORDS = ['properties', 'patternProperties', 'dependentSchemas']
const DROPPED =
  /^(x-.*|\$(id|schema|anchor|defs|comment)|definitions|xml|externalDocs|examples|default|readOnly|writeOnly)$/

/** The schema, and all that its `allOf` adds to it. */
export function partsOf(document: Document, schema: unknown): Schema[] {
  const seen = new Set([schema])
  const parts: Schema[] = []
  for (const each of seen) {
    const part = tryToFollow(document, each) ?? {}
    parts.push(part)
    for (const branch of asList(part.allOf)) seen.add(branch)
  }
  return parts
}

export function propertiesOf(document: Document, schema: unknown): [string, unknown][] {
  return partsOf(document, schema).flatMap(({ properties }) => Object.entries(asSchema(properties)))
}

export function isFileSchema({ type, format, contentMediaType, contentEncoding }: Schema): boolean {
  return type === 'file' || format === 'binary' || (contentMediaType !== undefined && !contentEncoding)
}

function descriptionOf(schema: Schema): string {
  const notes = [
    shorten(asText(schema.description), MAX_DESCRIPTION_CHARS),
    schema.type === 'file' || schema.format === 'binary' ? '(The file’s content, as text.)' : '',
    schema.default === undefined
      ? ''
      : `(default: ${shorten(JSON.stringify(schema.default), MAX_DEFAULT_CHARS)})`,
  ]
  return notes.filter(Boolean).join(' ')
}

export class SchemaCopier {
  /** Some schema was past a limit, and takes any value. */
  isCut = false
  readonly #document: Document
  /** The name in `$defs` of each schema that a copy refers to, nearest first. */
  readonly #names = new Map<unknown, string>()
  readonly #takenNames = new Set<string>()
  #copied = 0

  constructor(document: Document) {
    this.#document = document
  }

  /** The schema of an argument, written out even if it is only a reference. */
  copy(schema: unknown): Schema {
    return asSchema(this.#copy(tryToFollow(this.#document, schema) ?? schema, 0))
  }

  /** Call this last. */
  definitions(): Schema {
    const definitions: [string, unknown][] = []
    // The loop also reaches the names that it adds.
    for (const [target, name] of this.#names) {
      const isPastLimit = this.#copied > MAX_SCHEMAS
      this.isCut ||= isPastLimit
      definitions.push([name, isPastLimit ? {} : this.#copy(target, 0)])
    }
    return Object.fromEntries(definitions)
  }

  /** A reference that leads nowhere stays, and is reported when the schema is adapted. */
  #pointerFor(holder: Schema): unknown {
    const target = this.#document.resolve(holder)
    if (!Predicate.isObject(target) && typeof target !== 'boolean') return holder.$ref
    let name = this.#names.get(target)
    if (name === undefined) {
      name = asText(holder.$ref)
        .replace(/.*\//, '')
        .replace(/[^\w.-]/g, '_')
      while (name === '' || this.#takenNames.has(name)) name += '_'
      this.#names.set(target, name)
      this.#takenNames.add(name)
    }
    return `#/$defs/${name}`
  }

  #readOnlyNames(schema: Schema): string[] {
    return propertiesOf(this.#document, schema)
      .filter(([, property]) => partsOf(this.#document, property).some(({ readOnly }) => readOnly === true))
      .map(([name]) => name)
  }

  /** `inherited` are the read-only properties of the schema that this one is a branch of. */
  #copy(given: unknown, depth: number, inherited: readonly string[] = []): unknown {
    if (!Predicate.isObject(given)) return given
    if (depth > MAX_DEPTH) {
      this.isCut = true
      return {}
    }
    this.#copied++
    const readOnly = [...inherited, ...this.#readOnlyNames(given)]
    // One part of a schema may require what another makes read-only, and that part then needs a copy of its own.
    const requiresReadOnly =
      inherited.length > 0 &&
      partsOf(this.#document, given).some(({ required }) =>
        inherited.some((name) => asList(required).includes(name)),
      )
    const schema = (requiresReadOnly && tryToFollow(this.#document, given)) || given

    const kept = Object.entries(schema).filter(([keyword]) => !DROPPED.test(keyword))
    const copy = Object.fromEntries(
      kept.map(([keyword, value]) => [
        keyword,
        keyword === '$ref'
          ? this.#pointerFor(schema)
          : this.#copyKeyword(keyword, value, depth + 1, readOnly),
      ]),
    )
    const description = descriptionOf(schema)
    return {
      ...copy,
      ...(description && { description }),
      ...(schema.type === 'file' && { type: 'string' }),
      ...(schema['x-nullable'] === true && { nullable: true }),
      ...(schema.format === 'password' && { sensitive: true }),
    }
  }

  #copyKeyword(keyword: string, value: unknown, depth: number, readOnly: readonly string[]): unknown {
    if (Array.isArray(value)) {
      if (keyword === 'required') return value.filter((name) => !readOnly.includes(name))
      if (keyword === 'items' || keyword === 'prefixItems')
        return value.map((item) => this.#copy(item, depth))
      return SCHEMA_LIST_KEYWORDS.includes(keyword)
        ? value.map((branch) => this.#copy(branch, depth, readOnly))
        : value
    }
    if (SCHEMA_KEYWORDS.includes(keyword) || keyword === 'additionalItems') return this.#copy(value, depth)
    if (!MAP_KEYWORDS.includes(keyword)) return value
    const entries = Object.entries(asSchema(value)).filter(([name]) => !readOnly.includes(name))
    return Object.fromEntries(entries.map(([name, schema]) => [name, this.#copy(schema, depth)]))
  }
}
