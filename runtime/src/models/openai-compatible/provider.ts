/** Chat Completions, as Ollama, vLLM, llama.cpp and OpenRouter speak it. */
import type { ProviderConfig } from '@turnkeep/contracts'
import OpenAI, { APIConnectionError, APIError, type ClientOptions } from 'openai'
import { fromBrokenConnection, fromHttpFailure } from '../http-errors.ts'
import type { ModelError, ModelRequest, PromptMessage, Provider, ToolSpec } from '../model.ts'
import { readChunks } from './chunks.ts'

function toMessage(message: PromptMessage): OpenAI.ChatCompletionMessageParam {
  if (message.role === 'user') return { role: 'user', content: message.text }
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.callId, content: message.text }
  if (message.toolCalls.length === 0) return { role: 'assistant', content: message.text }
  const calls = message.toolCalls.map(({ id, ...call }) => ({
    id,
    type: 'function' as const,
    function: call,
  }))
  return { role: 'assistant', content: message.text, tool_calls: calls }
}

function toTool({ name, description, input }: ToolSpec): OpenAI.ChatCompletionTool {
  return { type: 'function', function: { name, description, parameters: input } }
}

function toBody(request: ModelRequest): OpenAI.ChatCompletionCreateParamsStreaming {
  const system = request.instructions ? [{ role: 'system' as const, content: request.instructions }] : []
  return {
    model: request.model,
    messages: [...system, ...request.messages.map(toMessage)],
    ...(request.tools.length > 0 && { tools: request.tools.map(toTool) }),
    stream: true,
    stream_options: { include_usage: true },
    // Ollama does not read max_completion_tokens.
    max_tokens: request.maxOutputTokens,
    temperature: request.temperature,
  }
}

function toModelError(error: unknown): ModelError {
  if (!(error instanceof APIError) || error instanceof APIConnectionError) return fromBrokenConnection(error)
  const wording = `${error.code} ${error.type} ${error.message}`
  return fromHttpFailure({ status: error.status, headers: error.headers, wording })
}

/** The SDK adds OPENAI_CUSTOM_HEADERS to the default headers, and no option stops it. */
class Client extends OpenAI {
  constructor(options: ClientOptions) {
    super(options)
    this._options.defaultHeaders = options.defaultHeaders
  }
}

export function openAiCompatible(config: Extract<ProviderConfig, { type: 'openai-compatible' }>): Provider {
  const client = new Client({
    baseURL: config.baseUrl,
    // Whatever is left out here the SDK reads from OPENAI_* variables, which are not meant for this server.
    apiKey: config.apiKey || 'none',
    organization: null,
    project: null,
    defaultHeaders: { ...(!config.apiKey && { Authorization: null }), ...config.headers },
    maxRetries: 0,
    timeout: config.timeout + 1000,
    logLevel: 'off',
  })
  return {
    async *stream(request, signal) {
      try {
        yield* readChunks(await client.chat.completions.create(toBody(request), { signal }))
      } catch (error) {
        throw toModelError(error)
      }
    },
  }
}
