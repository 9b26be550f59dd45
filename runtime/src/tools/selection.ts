/**
 * Selects the tools that a turn is granted. That is asked before every step, and matching rules against a thousand names
 * takes milliseconds. So a selection is used again for as long as the tools are the same objects and the same rules apply.
 */
import type { Policy, ToolDefinition, ToolSpec } from '@turnkeep/contracts'
import { visibleSchema } from './binding.ts'
import { Catalogue } from './catalogue/catalogue.ts'
import { isGranted, isListed, type Requester, rulesApplyingTo } from './policy/policy.ts'
import { redact } from './redaction.ts'

/** For each policy. Selections differ by the rules that apply, and by the tools that a person's connections give. */
const MAX_REMEMBERED = 32

export interface Selection {
  /** Granted or not. Of two with the same name, the first. */
  byName: ReadonlyMap<string, ToolDefinition>
  granted: ToolSpec[]
  catalogue: Catalogue
}

export type Selector = (
  tools: readonly ToolDefinition[],
  policy: Policy,
  lists: readonly (readonly string[])[],
  requester: Requester,
) => Selection

/**
 * Cached so that each tool has one spec and one schema object, by which later stages cache their own results. A reload
 * can add to `secrets`, and the specs are then made again.
 */
function createDescriber(secrets: readonly string[]): (tool: ToolDefinition) => ToolSpec {
  const specs = new WeakMap<ToolDefinition, { spec: ToolSpec; secretCount: number }>()
  return (tool) => {
    const known = specs.get(tool)
    if (known?.secretCount === secrets.length) return known.spec
    const { $schema: _, ...input } = visibleSchema(tool)
    const spec = { name: tool.name, description: redact(tool.description, secrets), input }
    specs.set(tool, { spec, secretCount: secrets.length })
    return spec
  }
}

const areSame = <T>(a: readonly T[], b: readonly T[]): boolean =>
  a.length === b.length && a.every((item, index) => item === b[index])

export function createSelector(secrets: readonly string[]): Selector {
  const describe = createDescriber(secrets)
  const select: Selector = (tools, policy, lists, requester) => {
    const byName = new Map<string, ToolDefinition>()
    for (const tool of tools) if (!byName.has(tool.name)) byName.set(tool.name, tool)
    const chosen = [...byName.values()].filter(
      (tool) => isGranted(policy, tool, requester) && isListed(lists, tool, requester),
    )
    const granted = chosen.map(describe)
    const needingNoRule = chosen.filter(({ implied }) => implied).map(describe)
    return { byName, granted, catalogue: new Catalogue(granted, needingNoRule) }
  }

  type Remembered = { key: string; tools: readonly ToolDefinition[]; selection: Selection }
  const remembered = new WeakMap<Policy, Remembered[]>()
  return (tools, policy, lists, requester) => {
    const key = JSON.stringify([secrets.length, lists, rulesApplyingTo(policy, requester)])
    const recent = remembered.get(policy) ?? []
    const entry = recent.find((each) => each.key === key && areSame(each.tools, tools)) ?? {
      key,
      tools,
      selection: select(tools, policy, lists, requester),
    }
    if (entry !== recent[0])
      remembered.set(policy, [entry, ...recent.filter((each) => each !== entry)].slice(0, MAX_REMEMBERED))
    return entry.selection
  }
}
