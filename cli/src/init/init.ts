import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileErrorReason, ProviderConfig, SetupError } from '@turnkeep/contracts'
import { stringify } from 'yaml'
import { describeVendor, type FoundVendor, findVendor, STARTER_INSTRUCTIONS } from '../config/vendor-keys.ts'
import { CommandError } from '../exit.ts'
import { DEFAULT_CONFIG, invocation } from '../flags.ts'
import { manualPage } from '../manual.ts'
import { SCHEMA_FILE, schemaText } from '../schema/schema.ts'
import { newSecretKey } from '../serve/secret-keys.ts'

export interface InitFlags {
  config: string
  baseUrl?: string
  model?: string
  force?: boolean
}

const OLLAMA = { baseUrl: 'http://127.0.0.1:11434/v1', model: 'qwen3' }

/** A day's tokens, input and output together: a few hundred turns with tools, or more where tokens cost nothing. */
const TOKENS_PER_DAY = { paid: 5_000_000, onThisMachine: 50_000_000 }
const THIS_MACHINE = ['localhost', '127.0.0.1', '[::1]']

interface Choice {
  /** As YAML, under `providers`. */
  provider: string
  model: string
  description: string
  tokensPerDay: number
}

const scalar = (text: string): string => stringify(text.split('${').join('$${'), { lineWidth: 0 }).trimEnd()

function compatibleServer(baseUrl: string, model: string): Choice {
  const provider = `  local:
    # Ollama, vLLM, llama.cpp, OpenRouter, or any other server with OpenAI's API.
    # For the types openai, anthropic and google, see ${manualPage('guides/providers')}.
    type: openai-compatible
    baseUrl: ${scalar(baseUrl)}
    # \${NAME} reads the environment and .env, so that secrets stay out of this file.
    # apiKey: \${MODEL_API_KEY}`
  const tokensPerDay =
    TOKENS_PER_DAY[THIS_MACHINE.includes(new URL(baseUrl).hostname) ? 'onThisMachine' : 'paid']
  return { provider, model: `local/${model}`, description: `the model ${model}`, tokensPerDay }
}

function vendorsApi(vendor: FoundVendor): Choice {
  const { type, model, keyVariable, baseUrlVariable } = vendor
  const provider = `  ${type}:
    # For the other types, see ${manualPage('guides/providers')}.
    type: ${type}
    # \${NAME} reads the environment and .env, so that secrets stay out of this file.
    apiKey: \${${keyVariable}}${baseUrlVariable ? `\n    baseUrl: \${${baseUrlVariable}}` : ''}`
  return {
    provider,
    model: `${type}/${model}`,
    description: describeVendor(vendor),
    tokensPerDay: TOKENS_PER_DAY.paid,
  }
}

function choose({ baseUrl, model }: InitFlags): Choice {
  const vendor = baseUrl === undefined && findVendor(process.env)
  return vendor
    ? vendorsApi({ ...vendor, model: model ?? vendor.model })
    : compatibleServer(baseUrl ?? OLLAMA.baseUrl, model ?? OLLAMA.model)
}

function template({ provider, model, tokensPerDay }: Choice): string {
  return `# yaml-language-server: $schema=./${SCHEMA_FILE}
# Turnkeep reads this file when it starts, and again when it changes.
# ${manualPage('reference')} lists every key.

providers:
${provider}

agents:
  # The first agent is the default.
  helper:
    # The provider's name above, a slash, and the model's name at that provider.
    model: ${scalar(model)}
    instructions: |
      ${STARTER_INSTRUCTIONS}
    # A tool is granted only by a rule: allow, ask a person first, or deny.
    # See ${manualPage('guides/policy')}.
    # tools:
    #   ask: [orders_refund]

workspaces:
  default:
    # All agents together may use this many tokens in a UTC day, input and output. Then turns
    # fail until midnight, and operators get an alert. For caps on money, on one agent or on
    # each person, see ${manualPage('guides/budgets')}.
    budget:
      tokensPerDay: ${tokensPerDay}

# The model's arguments are POSTed to the URL as JSON. See ${manualPage('guides/tools')}.
# tools:
#   orders_refund:
#     type: http
#     url: http://127.0.0.1:8080/refund
#     description: Refund an order.
#     input: { type: object, properties: { order: { type: string } }, required: [order] }
`
}

/** The environment has been read from the same `.env`, so a key that is there already is never replaced. */
function addSecretKey(folder: string): void {
  if (process.env.TURNKEEP_SECRET_KEY) return
  const file = join(folder, '.env')
  const lines = `\n# Encrypts stored credentials. Keep it out of version control, and keep a copy.\nTURNKEEP_SECRET_KEY=${newSecretKey()}\n`
  // A file that Windows saved as UTF-16 must stay so.
  const isWide = existsSync(file) && readFileSync(file)[0] === 0xff
  appendFileSync(file, lines, { mode: 0o600, encoding: isWide ? 'utf16le' : 'utf8' })
  console.log(`Added TURNKEEP_SECRET_KEY to ${file}. It encrypts stored credentials, so keep a copy.`)
}

export function init(flags: InitFlags): void {
  const { config: file, baseUrl, model, force } = flags
  if (baseUrl !== undefined && !ProviderConfig.safeParse({ type: 'openai-compatible', baseUrl }).success) {
    throw new CommandError('usage', '--base-url must start with http:// or https://.')
  }
  if (model !== undefined && !/^.+$/.test(model)) {
    throw new CommandError('usage', '--model must be a model’s name, such as qwen3.')
  }
  const choice = choose(flags)
  try {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, template(choice), { flag: force ? 'w' : 'wx' })
    writeFileSync(join(dirname(file), SCHEMA_FILE), schemaText())
    addSecretKey(dirname(file))
  } catch (error) {
    const reason = fileErrorReason(error)
    throw new SetupError(
      reason === 'EEXIST'
        ? `${file} exists already: add --force to replace it.`
        : `Cannot write ${file}: ${reason}.`,
    )
  }
  const serve = `${invocation()} serve${file === DEFAULT_CONFIG ? '' : ` --config ${file}`}`
  console.log(`Wrote ${file}, for ${choice.description}. Edit it to suit, then run "${serve}".`)
}
