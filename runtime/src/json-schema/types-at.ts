/**
 * Finds which types a schema allows at one place in a value, without compiling it and without running a pattern. It errs
 * towards allowing: what it does not understand, or has no budget left for, allows every type.
 */
import { Predicate } from 'effect'
import { asList, asSchema, resolveReference, type Schema } from './references.ts'

/** A set of types is the sum of these bits. `fraction` is a number that is no integer. */
export const TYPE = {
  string: 1,
  integer: 2,
  fraction: 4,
  boolean: 8,
  null: 16,
  array: 32,
  object: 64,
} as const
const EVERY_TYPE = 127
const BY_NAME = new Map<unknown, number>([...Object.entries(TYPE), ['number', TYPE.integer | TYPE.fraction]])
const MAX_DEPTH = 200

/** One step into a value: the array or object, and the key within it. */
export type Step = readonly [container: object, key: string]

/** `text` is the string that stands at the end of the path. It counts as allowed only if it fits any `enum` there. */
export type TypesAt = (path: readonly Step[], text: string) => number

export function typeOf(value: unknown): number {
  if (typeof value === 'number') return Number.isInteger(value) ? TYPE.integer : TYPE.fraction
  return BY_NAME.get(value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value) ?? 0
}

const union = (sets: readonly number[]): number => sets.reduce((all, set) => all | set, 0)
const choicesOf = (schema: Schema): unknown[] => ('const' in schema ? [schema.const] : asList(schema.enum))

function namedTypes({ type, nullable }: Schema): number {
  if (type === undefined) return EVERY_TYPE
  return (
    union([type].flat().map((name) => BY_NAME.get(name) ?? EVERY_TYPE)) | (nullable === true ? TYPE.null : 0)
  )
}

function schemaOfChild(schema: Schema, [container, key]: Step): unknown {
  if (Array.isArray(container)) {
    const { items, prefixItems, additionalItems } = schema
    const [tuple, rest] = Array.isArray(items) ? [items, additionalItems] : [asList(prefixItems), items]
    return tuple[Number(key)] ?? rest
  }
  const properties = asSchema(schema.properties)
  if (Object.hasOwn(properties, key)) return properties[key]
  return schema.patternProperties ? true : schema.additionalProperties
}

/** `budget` is the number of schemas, choices and names that all calls of the result may look at together. */
export function createTypesAt(root: Schema, budget: number): TypesAt {
  let left = budget

  /** Whether an object cannot be meant for this branch of a union: it lacks a required field, or its tag is another's. */
  function isOtherBranch(schema: Schema, object: Schema): boolean {
    const [properties, required] = [asSchema(schema.properties), asList(schema.required)]
    left -= required.length
    return required.some((name) => {
      const property = asSchema(properties[String(name)])
      const value = object[String(name)]
      if (value === undefined) return !('default' in property)
      const choices = choicesOf(property)
      left -= choices.length
      return (
        choices.length > 0 && choices.every(Predicate.isString) && !choices.some((choice) => choice === value)
      )
    })
  }

  return (path, text) => {
    function ownTypes(schema: Schema, at: number, depth: number, isBranch: boolean): number {
      const step = path[at]
      if (step) {
        const [container] = step
        if (!(namedTypes(schema) & typeOf(container))) return 0
        if (isBranch && Predicate.isObject(container) && isOtherBranch(schema, container)) return 0
        return typesOf(schemaOfChild(schema, step), at + 1, depth, false)
      }
      const choices = choicesOf(schema)
      left -= choices.length
      const fitting = choices.filter((choice) => typeof choice !== 'string' || choice === text)
      return namedTypes(schema) & (choices.length > 0 ? union(fitting.map(typeOf)) : EVERY_TYPE)
    }

    function typesOf(schema: unknown, at: number, depth: number, isBranch: boolean): number {
      if (schema === false) return 0
      if (!Predicate.isObject(schema) || depth > MAX_DEPTH || left <= 0) return EVERY_TYPE
      const { $ref, allOf, anyOf, oneOf, type } = schema
      left -= [allOf, anyOf, oneOf, type].reduce<number>((sum, list) => sum + asList(list).length, 1)
      left -= typeof $ref === 'string' ? $ref.length >> 4 : 0
      let types = ownTypes(schema, at, depth + 1, isBranch)
      for (const part of [resolveReference(root, $ref), ...asList(allOf)])
        types &= typesOf(part, at, depth + 1, isBranch)
      for (const branches of [anyOf, oneOf])
        if (Array.isArray(branches))
          types &= union(branches.map((branch) => typesOf(branch, at, depth + 1, true)))
      return types
    }
    return typesOf(root, 0, 0, false)
  }
}

/** Copies a value with each string replaced. `path` leads to the value itself. */
export function mapStrings(
  value: unknown,
  replace: (text: string, path: readonly Step[]) => unknown,
  path: readonly Step[] = [],
): unknown {
  if (typeof value === 'string') return replace(value, path)
  if (!Predicate.isObjectOrArray(value)) return value
  const mapChild = (child: unknown, key: string): unknown =>
    mapStrings(child, replace, [...path, [value, key]])
  if (Array.isArray(value)) return value.map((item, index) => mapChild(item, String(index)))
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, mapChild(child, key)]))
}
