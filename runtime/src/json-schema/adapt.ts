/**
 * Turns whatever an MCP server publishes as a schema into one of draft 2020-12 that compiles, whatever its `$schema` says.
 * A constraint that cannot be compiled is left out, and so is left to the server. Leaving one out only ever lets more
 * values through, so it never makes a valid call fail.
 */
import { Predicate } from 'effect'
import { checkJson } from './check.ts'
import { upgradeKeywords, withOverlappingBranches } from './dialects.ts'
import {
  CONSTRAINTS,
  isUsableAnnotation,
  SCHEMA_KEYWORDS,
  SCHEMA_LIST_KEYWORDS,
  SCHEMA_MAP_KEYWORDS,
} from './keywords.ts'
import { toJavaScriptPattern } from './patterns.ts'
import { asList, asSchema, createResolver, type Schema, toStep } from './references.ts'

const MAX_REPORTED = 10
const MAX_REPORT_CHARS = 200
const MAX_PATTERN_CHARS = 10_000
/** The compiler follows references by recursion. A schema with more than this is compiled once, to see that it can be. */
const MAX_UNTRIED_REFERENCES = 100
/** For references that apply to one value, each through the one before. */
const MAX_CHAIN = 100

/** These get stricter when a schema inside them gets looser. So does `oneOf`, as a value may then fit two branches. */
const NEED_EXACT_PARTS = ['not', 'if', 'maxContains', 'unevaluatedItems', 'unevaluatedProperties']
/** A model is still told of these, in the description. */
const DESCRIBED = ['pattern', 'format', 'type']

export interface AdaptedSchema {
  schema: Schema
  /** Each constraint that was left out, with its place. */
  unchecked: string[]
}

export interface PublishedSchema {
  schema: unknown
  /** Properties of the top that Turnkeep fills in, and that are left out. */
  bound: readonly string[]
}

/** A JavaScript literal such as `/^a$/i` would compile, and match nothing. */
function usablePattern(pattern: unknown): string | undefined {
  const isUsable =
    typeof pattern === 'string' && pattern.length <= MAX_PATTERN_CHARS && !/^\/\^|\$\/[a-z]*$/.test(pattern)
  return isUsable ? toJavaScriptPattern(pattern) : undefined
}

/** The schemas that apply to the same value as this one, but for that of its `$ref`. */
function branchesOf(schema: Schema): Schema[] {
  const { allOf, anyOf, oneOf, not, if: condition, then, else: otherwise, dependentSchemas } = schema
  const all = [
    allOf,
    anyOf,
    oneOf,
    not,
    condition,
    then,
    otherwise,
    Object.values(asSchema(dependentSchemas)),
  ]
  return all.flat().filter(Predicate.isObject)
}

/** One pass over one schema. */
class Adapter {
  readonly unchecked: string[] = []
  /** The adapted schemas that have a reference, each with the published schema that it leads to. */
  readonly references = new Map<Schema, { target: unknown; pointer: string; written: unknown }>()
  /** Where each published schema stands in the result. A reference is pointed there, so nothing is copied. */
  readonly #placed = new Map<unknown, { pointer: string; adapted: Schema }>()
  readonly #resolve: (from: Schema) => unknown
  /** An earlier pass has left a constraint out. */
  readonly #isLoose: boolean

  constructor(resolve: (from: Schema) => unknown, isLoose: boolean) {
    this.#resolve = resolve
    this.#isLoose = isLoose
  }

  adaptRoot(root: Schema, bound: readonly string[]): Schema {
    const top = upgradeKeywords(root)
    if (Predicate.isObject(top.properties))
      top.properties = Object.fromEntries(
        Object.entries(top.properties).filter(([name]) => !bound.includes(name)),
      )
    const adapted = this.#fill({}, root, top, '#')
    // The loop also reaches the references that it adds.
    for (const [holder, { target }] of this.references) {
      if (!this.#placed.has(target)) this.#addDefinition(adapted, target)
      holder.$ref = this.#placed.get(target)?.pointer
    }
    const states = new Map<Schema, 'open' | 'done'>()
    for (const holder of this.references.keys()) this.#cutLoops(holder, states, 0)
    return adapted
  }

  #leaveOut(pointer: string, keyword: string, value: unknown): void {
    const withoutBranches = pointer.replace(/\/(allOf|anyOf|oneOf)\/\d+/g, '')
    const place = withoutBranches.replaceAll('/properties/', '/').slice(2).replaceAll('/', '.') || 'the input'
    const shown = Predicate.isObjectOrArray(value) ? '' : ` ${JSON.stringify(value)}`
    this.unchecked.push(`${place}: ${keyword}${shown}`)
  }

  #adapt(given: unknown, pointer: string): Schema | boolean {
    if (typeof given === 'boolean') return given
    // Some servers write only the name of a type.
    const published = typeof given === 'string' ? { type: given } : given
    if (!Predicate.isObject(published)) {
      this.#leaveOut(pointer, 'what is no schema', published)
      return {}
    }
    const adapted: Schema = {}
    if (this.#placed.has(published)) {
      this.references.set(adapted, { target: published, pointer, written: pointer })
      return adapted
    }
    const upgraded = upgradeKeywords(published)
    const needsNullBranch =
      published.nullable === true && ['$ref', 'const', ...SCHEMA_LIST_KEYWORDS].some((key) => key in upgraded)
    if (!needsNullBranch) return this.#fill(adapted, published, upgraded, pointer)
    adapted.anyOf = [this.#fill({}, published, upgraded, `${pointer}/anyOf/0`), { type: 'null' }]
    return adapted
  }

  #fill(adapted: Schema, published: Schema, upgraded: Schema, pointer: string): Schema {
    this.#placed.set(published, { pointer, adapted })
    const schema = this.#isLoose ? withOverlappingBranches(upgraded) : upgraded
    const notes: string[] = []
    for (const [keyword, value] of Object.entries(this.#withUsablePatternProperties(schema, pointer))) {
      const target = keyword === '$ref' && typeof value === 'string' ? this.#resolve(published) : undefined
      if (Predicate.isObject(target)) this.references.set(adapted, { target, pointer, written: value })
      else if (target !== true) {
        const kept = this.#adaptKeyword(keyword, value, `${pointer}/${keyword}`)
        if (kept === 'unchecked') this.#leaveOut(pointer, keyword, value)
        else if (kept) adapted[keyword] = kept.value
        if (kept === 'unchecked' && DESCRIBED.includes(keyword) && typeof value === 'string')
          notes.push(`(${keyword}: ${value})`)
      }
    }
    if (notes.length > 0) adapted.description = [adapted.description ?? [], notes].flat().join(' ')
    return adapted
  }

  /** Undefined for a keyword that is dropped and constrains nothing. */
  #adaptKeyword(
    keyword: string,
    value: unknown,
    pointer: string,
  ): { value: unknown } | 'unchecked' | undefined {
    if (keyword === '$ref' || (this.#isLoose && NEED_EXACT_PARTS.includes(keyword))) return 'unchecked'
    if (SCHEMA_KEYWORDS.includes(keyword)) return { value: this.#adapt(value, pointer) }
    if (SCHEMA_LIST_KEYWORDS.includes(keyword)) {
      const list = asList(value).map((each, index) => this.#adapt(each, `${pointer}/${index}`))
      return list.length > 0 ? { value: list } : 'unchecked'
    }
    if (SCHEMA_MAP_KEYWORDS.includes(keyword)) {
      if (!Predicate.isObject(value)) return 'unchecked'
      const named = Object.entries(value).map(([name, each]) => [
        name,
        this.#adapt(each, `${pointer}/${toStep(name)}`),
      ])
      return { value: Object.fromEntries(named) }
    }
    if (keyword === 'pattern') {
      const pattern = usablePattern(value)
      return pattern === undefined ? 'unchecked' : { value: pattern }
    }
    const isValid = CONSTRAINTS.get(keyword)
    if (isValid) return isValid(value) ? { value } : 'unchecked'
    return keyword !== '__proto__' && isUsableAnnotation(keyword, value) ? { value } : undefined
  }

  /** Without one of its patterns, `additionalProperties` would apply to the properties that the pattern covers. */
  #withUsablePatternProperties(schema: Schema, pointer: string): Schema {
    if (!Predicate.isObject(schema.patternProperties)) return schema
    const { additionalProperties: _, ...open } = schema
    const published = Object.entries(schema.patternProperties)
    const usable = published.flatMap(([written, each]) => {
      const pattern = usablePattern(written)
      if (pattern === undefined) this.#leaveOut(pointer, 'patternProperties', written)
      return pattern === undefined ? [] : [[pattern, each]]
    })
    return {
      ...(usable.length < published.length ? open : schema),
      patternProperties: Object.fromEntries(usable),
    }
  }

  /** For the target of a reference that stands where no schema is looked for, such as OpenAPI's `components`. */
  #addDefinition(root: Schema, target: unknown): void {
    const definitions = asSchema(root.$defs)
    let name = `Part${this.#placed.size}`
    while (name in definitions) name += '_'
    definitions[name] = this.#adapt(target, `#/$defs/${name}`)
    root.$defs = definitions
  }

  /** A reference that leads back to itself without going into the value would never finish checking it. */
  #cutLoops(schema: Schema, states: Map<Schema, 'open' | 'done'>, chain: number): 'loops' | 'ends' {
    const state = states.get(schema)
    if (state) return state === 'open' ? 'loops' : 'ends'
    states.set(schema, 'open')
    const reference = this.references.get(schema)
    const target = this.#placed.get(reference?.target)?.adapted
    if (
      reference &&
      target &&
      (chain >= MAX_CHAIN || this.#cutLoops(target, states, chain + 1) === 'loops')
    ) {
      delete schema.$ref
      this.references.delete(schema)
      this.#leaveOut(reference.pointer, '$ref', reference.written)
    }
    // A branch that is being visited was entered by a reference. That reference is cut, and this schema is looked at again.
    if (branchesOf(schema).some((branch) => this.#cutLoops(branch, states, chain) === 'loops')) {
      states.delete(schema)
      return 'loops'
    }
    states.set(schema, 'done')
    return 'ends'
  }
}

function summarise(unchecked: readonly string[]): string[] {
  const shown = unchecked.slice(0, MAX_REPORTED).map((text) => text.slice(0, MAX_REPORT_CHARS))
  return unchecked.length > MAX_REPORTED ? [...shown, `${unchecked.length - MAX_REPORTED} more`] : shown
}

export function adaptSchema({ schema: root, bound }: PublishedSchema): AdaptedSchema {
  if (!Predicate.isObject(root)) return { schema: {}, unchecked: ['the input: what is no schema'] }
  function adaptWith(resolve: (from: Schema) => unknown, isLoose: boolean): AdaptedSchema {
    const adapter = new Adapter(resolve, isLoose)
    const schema = adapter.adaptRoot(asSchema(root), bound)
    if (!isLoose && adapter.unchecked.length > 0) return adaptWith(resolve, true)
    const isTooDeep =
      adapter.references.size > MAX_UNTRIED_REFERENCES && checkJson({ schema: JSON.stringify(schema) }).fault
    return isTooDeep
      ? adaptWith(() => undefined, true)
      : { schema, unchecked: summarise([...new Set(adapter.unchecked)]) }
  }
  return adaptWith(createResolver(root), false)
}

/** The task that adapts the schemas of a server's tools. It takes the JSON of a list of `PublishedSchema`. */
export function adaptSchemas(json: string): AdaptedSchema[] {
  const published: PublishedSchema[] = JSON.parse(json)
  return published.map(adaptSchema)
}
