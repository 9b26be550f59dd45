import { resolve } from 'node:path'
import {
  type DefinedTool,
  type ModuleToolConfig,
  quote,
  SetupError,
  suggest,
  type Tool,
} from '@turnkeep/contracts'
import { Predicate } from 'effect'
import type { OpenSource } from '../source.ts'
import { compile } from '../validation.ts'

/** By shape, because another installed copy of Turnkeep may have defined it. */
function isDefinedTool(value: unknown): value is DefinedTool {
  return (
    Predicate.isObject(value) &&
    typeof value.run === 'function' &&
    typeof value.check === 'function' &&
    Predicate.isObject(value.input)
  )
}

function pickExport(file: string, exported: Record<string, unknown>, wanted: string[]): DefinedTool {
  // A CommonJS module's exports may be its default export, or the tool itself.
  const all: Record<string, unknown> = { default: exported, ...Object(exported.default), ...exported }
  const tool = wanted.map((name) => all[name]).find(isDefinedTool)
  if (tool) return tool
  const tools = Object.keys(all).filter((name) => isDefinedTool(all[name]))
  const advice =
    tools.length > 0
      ? `Set "export" to one of its tools: ${tools.join(', ')}.`
      : 'Export the result of defineTool({ … }).'
  throw new SetupError(
    `${file} exports no tool as ${wanted.map((name) => quote(name)).join(' or ')}. ${advice}`,
  )
}

function configure(name: string, defined: DefinedTool, config: ModuleToolConfig): Tool {
  const { effect = defined.effect, timeout, bind, sensitive = [] } = config
  const fields = Object.keys(Object(defined.input.properties))
  // A misspelt name would leave the real argument to the model.
  const stray = Object.keys(bind ?? {}).find((field) => !fields.includes(field))
  if (stray !== undefined) {
    throw new SetupError(`Its input has no ${quote(stray)} to bind. ${suggest(stray, fields)}`)
  }
  const tool = {
    ...defined,
    name,
    effect,
    timeout,
    bind,
    sensitive: [...(defined.sensitive ?? []), ...sensitive],
  }
  try {
    compile(tool)
  } catch (error) {
    throw new SetupError(
      `Its input makes no JSON Schema (${error instanceof Error ? error.message : error}).`,
    )
  }
  return tool
}

export const openModuleTools: OpenSource = async ({ config, folder }) => {
  const entries = Object.entries(config.tools).flatMap(([name, tool]) =>
    tool.type === 'module' ? [{ name, tool }] : [],
  )
  if (entries.length === 0) return undefined
  const load = (await import('./loader.ts')).createLoader(folder)
  const tools: Tool[] = []
  for (const { name, tool } of entries) {
    const file = resolve(folder, tool.path)
    const wanted = tool.export === undefined ? [name, 'default'] : [tool.export]
    try {
      tools.push(configure(name, pickExport(file, await load(file), wanted), tool))
    } catch (error) {
      throw error instanceof SetupError ? new SetupError(`tools.${name}: ${error.message}`) : error
    }
  }
  return { tools: () => tools }
}
