/** What a model provider takes and gives. */
import type { FinishReason, ModelResponse, ToolCall, Usage } from './model.ts'
import type { ToolDefinition } from './tool.ts'

/** An image or a PDF. A request has one only if the model accepts that kind of file. */
export interface PromptFile {
  name: string
  mediaType: string
  data: Uint8Array
}

export type Replay = NonNullable<ModelResponse['replay']>

/**
 * A prompt starts with a user's message, and each call is followed by its result before anything else. Messages
 * of one role may follow each other. A call's `arguments` are a JSON object, and its id and name may be another
 * provider's. `replay` is there only if this very model gave it, after exactly these instructions, tools and messages.
 */
export type PromptMessage =
  | { role: 'user'; text: string; files?: PromptFile[] }
  | { role: 'assistant'; text: string; toolCalls: ToolCall[]; replay?: Replay | undefined }
  | { role: 'tool'; callId: string; text: string; isError?: boolean; files?: PromptFile[] }

export type ToolSpec = Pick<ToolDefinition, 'name' | 'description' | 'input'>

export interface ModelRequest {
  model: string
  instructions: string
  messages: PromptMessage[]
  tools: ToolSpec[]
  maxOutputTokens: number | undefined
  temperature: number | undefined
  reasoning?: 'low' | 'medium' | 'high' | undefined
  /** The same for requests that extend one another. Absent if no later request will extend this one. */
  cacheKey?: string | undefined
  /**
   * The JSON Schema that a reply without calls must fit. A provider may ignore it, because the prompt states it too and
   * the reply is checked. It must not keep the model from calling `tools`.
   */
  outputSchema?: Record<string, unknown> | undefined
}

export type ModelEvent =
  | { type: 'text'; text: string }
  /** Output that is not for the reader, such as reasoning or a part of a call. It shows that the model is at work. */
  | { type: 'progress'; length: number }
  | { type: 'toolCall'; call: ToolCall }
  /**
   * What to send back in later requests. It is stored as JSON, so keys lose their order. It must not contain a call's
   * arguments, which may be sensitive.
   */
  | { type: 'replay'; replay: Replay }
  | { type: 'usage'; usage: Usage }
  | { type: 'finish'; reason: FinishReason }

/** Makes one request, with no retry or time-out of its own. */
export interface Provider {
  stream(request: ModelRequest, signal: AbortSignal): AsyncIterable<ModelEvent>
}
