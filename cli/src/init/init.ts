import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { fileErrorReason, ProviderConfig, SetupError } from '@turnkeep/contracts'
import { stringify } from 'yaml'
import { CommandError } from '../exit.ts'
import { DEFAULT_CONFIG, invocation } from '../flags.ts'

export interface InitFlags {
  config: string
  baseUrl: string
  model: string
  force?: boolean
}

const scalar = (text: string): string => stringify(text.split('${').join('$${'), { lineWidth: 0 }).trimEnd()

function template({ baseUrl, model }: InitFlags): string {
  return `# Turnkeep reads this file when it starts. Its docs/config.md lists every key.

providers:
  local:
    # Ollama, vLLM, llama.cpp, OpenRouter, or any other server with OpenAI's API.
    type: openai-compatible
    baseUrl: ${scalar(baseUrl)}
    # \${NAME} reads the environment and .env, so that secrets stay out of this file.
    # apiKey: \${MODEL_API_KEY}

agents:
  # The first agent is the default.
  helper:
    # The provider's name above, a slash, and the model's name at that provider.
    model: ${scalar(`local/${model}`)}
    instructions: |
      You help the team. Be brief, and say so when you do not know.
    # A tool is granted only by a rule: allow, ask a person first, or deny. See docs/policy.md.
    # tools:
    #   ask: [orders_refund]

# The model's arguments are POSTed to the URL as JSON. See docs/tools.md.
# tools:
#   orders_refund:
#     type: http
#     url: http://127.0.0.1:8080/refund
#     description: Refund an order.
#     input: { type: object, properties: { order: { type: string } }, required: [order] }
`
}

export function init(flags: InitFlags): void {
  const { config: file, baseUrl, model, force } = flags
  if (!ProviderConfig.safeParse({ type: 'openai-compatible', baseUrl }).success) {
    throw new CommandError('usage', '--base-url must start with http:// or https://.')
  }
  if (!/^.+$/.test(model)) throw new CommandError('usage', '--model must be a model’s name, such as qwen3.')
  try {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, template(flags), { flag: force ? 'w' : 'wx' })
  } catch (error) {
    const reason = fileErrorReason(error)
    throw new SetupError(
      reason === 'EEXIST'
        ? `${file} exists already: add --force to replace it.`
        : `Cannot write ${file}: ${reason}.`,
    )
  }
  const serve = `${invocation()} serve${file === DEFAULT_CONFIG ? '' : ` --config ${file}`}`
  console.log(`Wrote ${file}, for the model ${model}. Edit it to suit, then run "${serve}".`)
}
