/** The keywords of draft 2020-12, and what each may hold if a schema is to compile. */
import { isLongInteger } from '@turnkeep/contracts'
import { Predicate } from 'effect'
import { COUNT_KEYWORDS, NUMBER_KEYWORDS } from './dialects.ts'

export const SCHEMA_KEYWORDS = [
  ...[
    'items',
    'contains',
    'additionalProperties',
    'propertyNames',
    'unevaluatedItems',
    'unevaluatedProperties',
  ],
  ...['not', 'if', 'then', 'else'],
]
export const SCHEMA_LIST_KEYWORDS = ['prefixItems', 'allOf', 'anyOf', 'oneOf']
export const SCHEMA_MAP_KEYWORDS = [
  'properties',
  'patternProperties',
  'dependentSchemas',
  '$defs',
  'definitions',
]

const TYPES: unknown[] = ['string', 'integer', 'number', 'boolean', 'array', 'object', 'null']

/**
 * The formats that servers agree on. Left out are `regex`, which is in the server's dialect, `duration` and `time`, which
 * Go, .NET and Python each write in their own way, and `url`, for which the validator refuses any host without a dot.
 */
const AGREED_FORMATS: unknown[] = [
  ...['date', 'date-time', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid', 'byte', 'binary', 'password'],
  ...['uri', 'uri-reference', 'uri-template', 'json-pointer', 'relative-json-pointer'],
]
/** These only name the server's type for a number. */
const NUMBER_FORMAT = /^(u?int(8|16|32|64|128)?|float|double|decimal)$/

type Test = (value: unknown) => boolean

const isNames: Test = (value) =>
  Array.isArray(value) && value.every(Predicate.isString) && new Set(value).size === value.length

/** False if it holds a number that may have been rounded as the schema was read. */
const isExact: Test = (value) =>
  Predicate.isObjectOrArray(value)
    ? Object.values(value).every(isExact)
    : typeof value !== 'number' || !isLongInteger(String(value))

const forEach = (keywords: readonly string[], test: Test): [string, Test][] =>
  keywords.map((keyword) => [keyword, test])

/** The keywords that constrain a value and hold no schema, but for `pattern` and `$ref`. */
export const CONSTRAINTS: ReadonlyMap<string, Test> = new Map<string, Test>([
  ...forEach(NUMBER_KEYWORDS, Number.isFinite),
  ...forEach(COUNT_KEYWORDS, (value) => Number.isInteger(value) && Number(value) >= 0),
  ...forEach(['$dynamicRef', '$recursiveRef', 'extends', 'disallow', 'divisibleBy'], () => false),
  ...forEach(
    ['formatMinimum', 'formatMaximum', 'formatExclusiveMinimum', 'formatExclusiveMaximum'],
    () => false,
  ),
  ['multipleOf', (value) => Number.isFinite(value) && Number(value) > 0],
  ['type', (value) => [value].flat().every((name) => TYPES.includes(name))],
  ['enum', (value) => Array.isArray(value) && value.length > 0 && isExact(value)],
  ['const', isExact],
  [
    'format',
    (value) => AGREED_FORMATS.includes(value) || (typeof value === 'string' && NUMBER_FORMAT.test(value)),
  ],
  ['uniqueItems', Predicate.isBoolean],
  ['required', isNames],
  ['dependentRequired', (value) => Predicate.isObject(value) && Object.values(value).every(isNames)],
])

const ANNOTATIONS = new Map<string, Test>([
  ...forEach(['title', 'description', 'contentEncoding', 'contentMediaType'], Predicate.isString),
  ...forEach(['deprecated', 'readOnly', 'writeOnly'], Predicate.isBoolean),
  ...forEach(['id', 'contentSchema'], () => false),
  ['default', isExact],
  ['examples', Array.isArray],
])

/** Whether a keyword that constrains nothing can stay. One that no draft has stays if it is plain, as it may help a model. */
export function isUsableAnnotation(keyword: string, value: unknown): boolean {
  const isPlain = !keyword.startsWith('$') && ![value].flat().some(Predicate.isObjectOrArray)
  return ANNOTATIONS.get(keyword)?.(value) ?? isPlain
}
