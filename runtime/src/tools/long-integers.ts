/**
 * An integer that JavaScript would round is stored, compared and shown as a string of its digits. Where the tool's schema
 * wants a number, it is checked as the nearest one, and sent with its exact digits.
 */
import { isLongInteger, type Tool, type ToolInput } from '@turnkeep/contracts'
import type { Schema } from '../json-schema/references.ts'
import { createTypesAt, mapStrings, TYPE } from '../json-schema/types-at.ts'
import { MAX_SCHEMA_VISITS } from './arguments.ts'
import { tagNumber } from './exact-numbers.ts'

export interface LongInteger {
  keys: string[]
  digits: string
}

export function findLongIntegers(schema: Schema, input: ToolInput): LongInteger[] {
  const typesAt = createTypesAt(schema, MAX_SCHEMA_VISITS)
  const found: LongInteger[] = []
  mapStrings(input, (digits, path) => {
    const types = isLongInteger(digits) ? typesAt(path, digits) : 0
    if (types & TYPE.integer && !(types & TYPE.string))
      found.push({ keys: path.map(([, key]) => key), digits })
  })
  return found
}

/** A copy of the input, with what `write` gives in the place of each of the integers. */
export function withLongIntegers(
  input: ToolInput,
  integers: readonly LongInteger[],
  write: (digits: string) => string | number,
): ToolInput {
  if (integers.length === 0) return input
  const copy = structuredClone(input)
  for (const { keys, digits } of integers) {
    const container = keys.slice(0, -1).reduce<object>((at, key) => Reflect.get(at, key), copy)
    Reflect.set(container, keys.at(-1) ?? '', write(digits))
  }
  return copy
}

/** The tool for one call, which sends these integers as numbers. */
export function sendingLongIntegers(tool: Tool, integers: readonly LongInteger[]): Tool {
  if (integers.length === 0) return tool
  return { ...tool, run: (input, context) => tool.run(withLongIntegers(input, integers, tagNumber), context) }
}
