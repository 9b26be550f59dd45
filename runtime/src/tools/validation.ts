/** Validates a call's arguments against the tool's JSON Schema. */
import type { Tool, ToolDefinition, ToolInput } from '@turnkeep/contracts'
import { compileSchema } from '../json-schema/compile.ts'
import { runCheck } from '../json-schema/run-check.ts'
import type { TaskOwner } from '../pool/shares.ts'
import { visibleSchema } from './binding.ts'
import { findLongIntegers, type LongInteger, withLongIntegers } from './long-integers.ts'

/** Throws if the tool's schema is not a valid one. It has no deadline, so it is only for the config's own tools. */
export function compile(tool: ToolDefinition): void {
  compileSchema(visibleSchema(tool), true)
}

/** What is wrong with the schema of an outsider's tool. Rejects with a `TaskFailed` if that could not be found out. */
export async function findToolSchemaError(
  tool: ToolDefinition,
  owner: TaskOwner,
): Promise<string | undefined> {
  return (await runCheck({ schema: JSON.stringify(visibleSchema(tool)), useDefaults: true }, owner)).fault
}

/** JSON would write Infinity as null. */
const nearestNumber = (digits: string): number =>
  Math.max(-Number.MAX_VALUE, Math.min(Number(digits), Number.MAX_VALUE))

/**
 * The input with its defaults, so that policy and approvers see what the tool will act on, or what is wrong with it.
 * Nothing is coerced here. Rejects if the schema is not a valid one, and with a `TaskFailed` if the check ran out of time.
 */
export async function validate(
  tool: ToolDefinition & Pick<Tool, 'takesLongIntegers'>,
  given: ToolInput,
  owner: TaskOwner,
  signal?: AbortSignal,
): Promise<{ input: ToolInput; longIntegers: LongInteger[] } | { mistakes: string }> {
  const schema = visibleSchema(tool)
  const longIntegers = findLongIntegers(schema, given)
  const [first] = longIntegers
  if (first && !tool.takesLongIntegers)
    return { mistakes: `${first.keys.join('.')} is too large for this tool, which would round it` }
  const value = {
    json: JSON.stringify(withLongIntegers(given, longIntegers, nearestNumber)),
    name: 'the input',
  }
  const check = { schema: JSON.stringify(schema), value, useDefaults: true }
  const { fault, violations = '', json } = await runCheck(check, owner, signal)
  if (fault !== undefined) throw new Error(fault)
  if (json === undefined) return { mistakes: violations }
  return { input: withLongIntegers(JSON.parse(json), longIntegers, String), longIntegers }
}
