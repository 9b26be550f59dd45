import { z } from 'zod'
import { type FlowSettings, mergeFlowSettings } from './mark.ts'
import { type Tool, type ToolContext, ToolEffect, ToolRefusal } from './tool.ts'

export interface ToolOptions<Input extends z.ZodObject> extends FlowSettings {
  description: string
  input: Input
  /** `unsafe` when left out. */
  effect?: ToolEffect
  /** Fields of the input or the result, at any depth, whose values are masked. */
  sensitive?: string[]
  /** A string is the result as it is; anything else is written as JSON. Throw `ToolRefusal` if nothing happened. */
  run(input: z.output<Input>, context: ToolContext): unknown
}

/** A tool for a module to export. The config gives it its name. */
export type DefinedTool = Pick<Tool, 'description' | 'input' | 'effect' | 'sensitive' | 'check' | 'run'> &
  FlowSettings

/** The options are validated at run time, because no compiler checks the types of an operator's module. */
const Options = z.strictObject({
  description: z.string(),
  input: z.instanceof(z.ZodObject, { error: 'This must be a z.object({ … })' }),
  effect: ToolEffect.optional(),
  sensitive: z.array(z.string()).optional(),
  outside: z.boolean().optional(),
  outbound: z.boolean().optional(),
  private: z.boolean().optional(),
  run: z.function(),
})

export function defineTool<Input extends z.ZodObject>(options: ToolOptions<Input>): DefinedTool {
  const [mistake] = Options.safeParse(options).error?.issues ?? []
  if (mistake) throw new TypeError(`${['defineTool', ...mistake.path].join(': ')}: ${mistake.message}.`)
  const { description, input, effect = 'unsafe', sensitive } = options
  return {
    description,
    effect,
    sensitive,
    ...mergeFlowSettings(options),
    input: z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' }),
    async check(given) {
      const issues = (await input.safeParseAsync(given)).error?.issues ?? []
      return issues.map(({ path, message }) => ({ path: path.map(String), message }))
    },
    async run(given, context) {
      const parsed = await input.safeParseAsync(given)
      if (!parsed.success) throw new ToolRefusal(z.prettifyError(parsed.error))
      const result = await options.run(parsed.data, context)
      return { text: typeof result === 'string' ? result : (JSON.stringify(result, writeBigInt) ?? 'Done.') }
    },
  }
}

const writeBigInt = (_key: string, value: unknown): unknown =>
  typeof value === 'bigint' ? String(value) : value
