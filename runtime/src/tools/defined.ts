/** Tools that `defineTool` made, and the source of those that an application gives in code. */
import {
  type CodeToolConfig,
  type DefinedTool,
  mergeFlowSettings,
  messageOf,
  notGivenInCode,
  quote,
  SetupError,
  suggest,
  type Tool,
  underKey,
} from '@turnkeep/contracts'
import { Predicate } from 'effect'
import type { OpenSource } from './source.ts'
import { compile } from './validation.ts'

/** Checks the shape, not the class, because another installed copy of Turnkeep may have defined the tool. */
export function isDefinedTool(value: unknown): value is DefinedTool {
  return (
    Predicate.isObject(value) &&
    typeof value.run === 'function' &&
    typeof value.check === 'function' &&
    Predicate.isObject(value.input)
  )
}

export function configureTool(
  name: string,
  defined: DefinedTool,
  config: Omit<CodeToolConfig, 'type'>,
): Tool {
  const { effect = defined.effect, timeout, bind, sensitive = [] } = config
  const fields = Object.keys(Object(defined.input.properties))
  // A misspelt name would leave the real argument to the model.
  const unknownField = Object.keys(bind ?? {}).find((field) => !fields.includes(field))
  if (unknownField !== undefined) {
    throw new SetupError(`Its input has no ${quote(unknownField)} to bind. ${suggest(unknownField, fields)}`)
  }
  const tool = {
    ...defined,
    ...mergeFlowSettings(defined, config),
    name,
    effect,
    timeout,
    bind,
    sensitive: [...(defined.sensitive ?? []), ...sensitive],
  }
  try {
    compile(tool)
  } catch (error) {
    throw new SetupError(`Its input makes no JSON Schema (${messageOf(error)}).`)
  }
  return tool
}

export const openCodeTools: OpenSource = async ({ config, code }) => {
  const tools = Object.entries(config.tools).flatMap(([name, settings]) => {
    if (settings.type !== 'code') return []
    const defined = code?.tools?.[name]
    if (defined === undefined) throw notGivenInCode('tools', name)
    try {
      if (isDefinedTool(defined)) return configureTool(name, defined, settings)
      throw new SetupError('This must be the result of defineTool({ … }).')
    } catch (error) {
      throw underKey(`tools.${name}`, error)
    }
  })
  return tools.length > 0 ? { tools: () => tools } : undefined
}
