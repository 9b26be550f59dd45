/** The tools of the type `module`, which the operator's TypeScript or JavaScript files export. */
import { resolve } from 'node:path'
import { type DefinedTool, quote, SetupError, type Tool, underKey } from '@turnkeep/contracts'
import { configureTool, isDefinedTool } from '../defined.ts'
import type { OpenSource } from '../source.ts'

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
      tools.push(configureTool(name, pickExport(file, await load(file), wanted), tool))
    } catch (error) {
      throw underKey(`tools.${name}`, error)
    }
  }
  return { tools: () => tools }
}
