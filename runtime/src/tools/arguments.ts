/**
 * Reads the arguments of a call from the model's text. Weak models wrap values in strings, as in `"limit": "25"`. Such a
 * string is unwrapped where the tool's schema does not allow it and does allow what it holds. This happens before the call
 * is stored, so the transcript, policy, approvers and the tool all get the same value.
 */
import { findJsonExcess, isLongInteger, replaceJsonNumbers, type ToolInput } from '@turnkeep/contracts'
import { Predicate } from 'effect'
import type { Schema } from '../json-schema/references.ts'
import { createTypesAt, mapStrings, type Step, TYPE, typeOf } from '../json-schema/types-at.ts'
import { taggedNumberIn, tagNumber } from './exact-numbers.ts'

/** A step's arguments are parsed, masked, hashed and stored on the main thread. */
export const MAX_VALUES = 25_000
/** For looking up the types at the places of a step's strings. */
export const MAX_SCHEMA_VISITS = 100_000
/** How often the whole object may have been written as a string. */
const MAX_WRAPPINGS = 2

/** A string that fits neither as it is nor unwrapped makes the call invalid, and finding that out is slow. */
const MAX_FAILED_UNWRAPPINGS = 20

const WOULD_ROUND = 'A number is so large that it would be rounded. Write it as a string of digits.'

/** Models that were trained on Python write its words too. */
const WORDS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
  ['none', null],
])
const MAY_WRAP_A_VALUE = /^\s*([-\d[{]|(true|false|null|none)\s*$)/i

/** Its message is a sentence for the model. */
class Unreadable extends Error {}

/** Whether a number that is written so may differ from the one that the model meant. */
function isDoubtful(written: string): boolean {
  const number = Number(written)
  return isLongInteger(written) || isLongInteger(String(number)) || !Number.isFinite(number)
}

/** Undefined for what is not JSON. A doubtful number becomes a tagged string. */
function parse(json: string, maxValues: number): unknown {
  const excess = findJsonExcess(json, maxValues)
  if (excess) throw new Unreadable(`The JSON of the arguments ${excess}.`)
  try {
    const parsed: unknown = JSON.parse(json)
    const tagged = replaceJsonNumbers(json, (number) =>
      isDoubtful(number) ? `"${tagNumber(number)}"` : number,
    )
    return tagged.length === json.length ? parsed : JSON.parse(tagged)
  } catch {
    return undefined
  }
}

/**
 * A long integer is kept as a string of its digits, if the schema says whether the tool takes that as a string or as a
 * number. One that is written just as a rounded one would be is refused, since some providers round it on the way.
 */
function readLongInteger(written: string, types: number): string {
  const isExact = isLongInteger(written) && String(Number(written)) !== written
  if (isExact && Boolean(types & TYPE.string) !== Boolean(types & TYPE.integer)) return written
  throw new Unreadable(WOULD_ROUND)
}

function countValuesIn(value: unknown): number {
  const children: unknown[] = Predicate.isObjectOrArray(value) ? Object.values(value) : []
  return children.reduce<number>((count, child) => count + 1 + countValuesIn(child), 0)
}

function unwrapStrings(input: unknown, schema: Schema, maxValues: number, maxVisits: number): unknown {
  const typesAt = createTypesAt(schema, maxVisits)
  let [addedValues, failures] = [0, 0]
  function read(text: string, path: readonly Step[]): unknown {
    const number = taggedNumberIn(text)
    if (number !== undefined) return readLongInteger(number, typesAt(path, number))
    if (failures >= MAX_FAILED_UNWRAPPINGS || !MAY_WRAP_A_VALUE.test(text)) return text
    const types = typesAt(path, text)
    if (types & TYPE.string) return text
    const inner = text.trim()
    if (isLongInteger(inner)) return inner
    const word = WORDS.get(inner.toLowerCase())
    const value = word === undefined ? parse(inner, maxValues) : word
    if (typeof value === 'string') throw new Unreadable(WOULD_ROUND)
    if (!(types & typeOf(value))) {
      failures++
      return text
    }
    addedValues += countValuesIn(value)
    if (addedValues > maxValues)
      throw new Unreadable(`The JSON of the arguments holds more than ${maxValues} values.`)
    return mapStrings(value, read, path)
  }
  return mapStrings(input, read)
}

/** The arguments, or a sentence that says why they cannot be read. */
export function parseArguments(
  text: string,
  schema: Schema = {},
  { values: maxValues, schemaVisits } = { values: MAX_VALUES, schemaVisits: MAX_SCHEMA_VISITS },
): ToolInput | string {
  try {
    let parsed = text.trim() === '' ? {} : parse(text, maxValues)
    if (parsed === undefined) return 'The arguments are not valid JSON. They may have been cut off.'
    for (let count = 0; typeof parsed === 'string' && count < MAX_WRAPPINGS; count++)
      parsed = parse(parsed, maxValues)
    if (!Predicate.isObject(parsed)) return 'The arguments must be a JSON object.'
    const input = unwrapStrings(parsed, schema, maxValues, schemaVisits)
    const excess = findJsonExcess(JSON.stringify(input), maxValues)
    // It is made only of what JSON.parse gives.
    return excess ? `The JSON of the arguments ${excess}.` : (input as ToolInput)
  } catch (error) {
    if (error instanceof Unreadable) return error.message
    throw error
  }
}
