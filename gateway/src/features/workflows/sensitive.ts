/**
 * A sensitive input reaches the tools of a workflow's steps and nothing else. Its real value is stored only where it
 * is still needed: with the item until that closes, and with a step's turn until that ends.
 */
import {
  type Config,
  PLACEHOLDER,
  placeholdersIn,
  type WorkflowConfig,
  type WorkflowStep,
} from '@turnkeep/contracts'
import { forgetGivenInput } from '@turnkeep/db'
import { MASK, maskFields, sensitiveFields } from '@turnkeep/runtime'
import type { HookRegistration } from '../../core/hooks.ts'
import { turnEnded } from '../../core/turns/locked-conversation.ts'

/** As far as the config says. What a module or an MCP server declares itself is known only to a runtime. */
function sensitiveFieldsOfTool({ tools, mcpServers, openapi }: Config, name: string): string[] {
  const settings = Object.hasOwn(tools, name) ? tools[name] : undefined
  const ofServers = [...Object.values(mcpServers), ...Object.values(openapi)]
    .flatMap((server) => Object.entries(server?.toolSettings ?? {}))
    .flatMap(([tool, { sensitive = [] }]) => (name.endsWith(tool.replace(/[^\w-]/g, '_')) ? sensitive : []))
  return sensitiveFields({
    input: settings?.type === 'http' ? settings.input : {},
    sensitive: [...(settings?.sensitive ?? []), ...ofServers],
  })
}

/** The inputs that are marked as sensitive, and the unmarked ones that a step puts into a tool's sensitive field. */
export function sensitiveInputsOf(config: Config, { inputs, steps }: WorkflowConfig): string[] {
  const inSensitiveFields = Object.values(steps).flatMap(({ tool, input = {} }) =>
    tool ? placeholdersIn(maskFields(JSON.stringify(input), sensitiveFieldsOfTool(config, tool)).values) : [],
  )
  return Object.keys(inputs).filter(
    (name) => inputs[name]?.sensitive ?? inSensitiveFields.includes(`inputs.${name}`),
  )
}

/** For the inputs that a schedule or a webhook holds. If their workflow has left the config, any could be sensitive. */
export function isSensitiveInput(config: Config, workflow: string, input: string): boolean {
  const found = Object.hasOwn(config.workflows, workflow) ? config.workflows[workflow] : undefined
  return !found || !Object.hasOwn(found.inputs, input) || sensitiveInputsOf(config, found).includes(input)
}

/** Puts the mask in place of each placeholder that names one of these inputs. */
export function maskTemplate(template: string, sensitiveInputs: readonly string[]): string {
  return template.replace(PLACEHOLDER, (placeholder, path: string) =>
    sensitiveInputs.some((name) => path === `inputs.${name}`) ? MASK : placeholder,
  )
}

/** The copy of a step that an item keeps. Only a tool's input can still name a sensitive input. */
export function maskStep(step: WorkflowStep, sensitiveInputs: string[]): WorkflowStep {
  const { prompt, approval, tool } = step
  return {
    ...step,
    ...(prompt && { prompt: maskTemplate(prompt, sensitiveInputs) }),
    ...(approval && {
      approval: { ...approval, question: maskTemplate(approval.question, sensitiveInputs) },
    }),
    ...(tool && sensitiveInputs.length > 0 && { sensitiveInputs }),
  }
}

export const forgetStepInput: HookRegistration = turnEnded.on(async (conversation, turn) => {
  if (turn.givenCall) await forgetGivenInput(conversation.buffered, turn)
})
