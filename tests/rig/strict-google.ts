import { toBody } from '../../runtime/src/models/providers/google/body.ts'
import { readChunks } from '../../runtime/src/models/providers/google/chunks.ts'
import {
  asJson,
  brokenText,
  halves,
  isBlank,
  isObject,
  repeated,
  type StrictProvider,
  schemaObjections,
  sign,
  unmatched,
} from './strict-rules.ts'

const SKIP = 'skip_thought_signature_validator'

const having = (field: string, content) => (content?.parts ?? []).flatMap((part) => part[field] ?? [])
const isRecent = (model: string) => !model.startsWith('gemini-2')

/** It is good only on the part that carried it. */
const signature = (model: string, place: number, part) =>
  sign(model, place, part.functionCall ? 'call' : part.text)

function* partObjections(model: string, place: number, part) {
  const { thoughtSignature, functionCall, functionResponse } = part
  if ('text' in part && isBlank(part.text) && !thoughtSignature) yield 'a text part must not be empty'
  if (thoughtSignature && ![SKIP, signature(model, place, part)].includes(thoughtSignature)) {
    yield 'Corrupted thought signature.'
  }
  if (functionCall && !isObject(functionCall.args)) yield 'args must be an object'
  if (functionResponse && !isObject(functionResponse.response)) yield 'a response must be an object'
  if (functionResponse?.parts && !isRecent(model)) yield 'this model takes no file in a function response'
  for (const { mimeType, data } of having('inlineData', {
    parts: [part, ...(functionResponse?.parts ?? [])],
  })) {
    yield* unmatched('mimeType', /^(image\/(png|jpeg|webp|heic|heif)|application\/pdf)$/, [mimeType])
    if (!data) yield 'a file cannot be empty'
  }
}

function* contentObjections({ model, contents }) {
  if (contents[0]?.role !== 'user' || contents.at(-1).role !== 'user') yield 'the user must be first and last'
  const identify = ({ id, name }) => `${id} ${name}`
  for (const [place, content] of contents.entries()) {
    const before = contents[place - 1]
    if (content.parts.length === 0) yield 'parts must not be empty'
    if (content.role === before?.role && !before.parts[0]?.functionResponse) yield 'roles must alternate'
    const answers = having('functionResponse', content)
    if (String(having('functionCall', before).map(identify)) !== String(answers.map(identify))) {
      yield 'the function responses must match the function calls just before them'
    }
    if (answers.length > 0 && answers.length < content.parts.length)
      yield 'function responses must stand alone'
    const firstCall = content.parts.find((part) => part.functionCall)
    if (firstCall && !firstCall.thoughtSignature && isRecent(model))
      yield 'Function call is missing a thought_signature'
    for (const part of content.parts) yield* partObjections(model, place, part)
  }
}

export const strictGoogle: StrictProvider = {
  path: /^\/v1beta\/models\/(.+):streamGenerateContent\?alt=sse$/,
  model: 'gemini-3.8-flash',
  wire(request) {
    const { config, ...rest } = toBody(request)
    const { systemInstruction, tools, automaticContinuation: _, ...generationConfig } = config
    return asJson({ ...rest, systemInstruction, tools, generationConfig })
  },
  read: readChunks,
  prefix: ({ tools, systemInstruction, contents }) => [
    tools,
    systemInstruction,
    ...contents.flatMap(({ role, parts }) => parts.map((part) => [role, part])),
  ],
  replayed: ({ contents }) =>
    contents.flatMap((content) => having('thoughtSignature', content)).filter((value) => value !== SKIP),

  *objections(body) {
    const tools = body.tools?.flatMap((tool) => tool.functionDeclarations) ?? []
    const calls = body.contents.flatMap((content) => having('functionCall', content))
    const { thinkingLevel, thinkingBudget } = body.generationConfig?.thinkingConfig ?? {}
    if (thinkingLevel && (thinkingBudget || !isRecent(body.model)))
      yield 'thinkingLevel is not supported here'
    if (body.tools && tools.length === 0) yield 'a tool must declare a function'
    if (calls.length > 0 && tools.length === 0) yield 'function calls need declared functions'
    if (having('text', body.systemInstruction).some(isBlank)) yield 'the system instruction must not be empty'
    yield* unmatched(
      'name',
      /^[A-Za-z_][\w.:-]{0,127}$/,
      [...tools, ...calls].map(({ name }) => name),
    )
    yield* repeated(
      'function',
      tools.map(({ name }) => name),
    )
    for (const tool of tools) yield* schemaObjections(tool.parametersJsonSchema)
    yield* contentObjections(body)
    const { responseMimeType, responseJsonSchema } = body.generationConfig ?? {}
    if (responseJsonSchema && !responseMimeType) yield 'a response schema needs a response mime type'
    if (responseMimeType && tools.length > 0 && !isRecent(body.model))
      yield "Function calling with a response mime type: 'application/json' is unsupported"
    yield* brokenText(body)
  },

  transcript: ({ contents }) =>
    contents.flatMap(({ role, parts }) =>
      parts.flatMap(({ text = '', inlineData, functionResponse }) => {
        if (functionResponse) return [{ role: 'tool', text: Object.values(functionResponse.response)[0] }]
        return inlineData ? [] : [{ role: role === 'model' ? 'assistant' : role, text }]
      }),
    ),

  events({ reasoning, text = '', calls = [], finish }, { model, contents, generationConfig }) {
    const shown = generationConfig?.thinkingConfig?.includeThoughts ? (reasoning ?? '') : ''
    // The signature is on the first call, or else on an empty part at the end.
    const last = calls[0] ? calls.map(([name, args]) => ({ functionCall: { name, args } })) : [{ text: '' }]
    if (reasoning) Object.assign(last[0], { thoughtSignature: signature(model, contents.length, last[0]) })
    const chunk = (parts: object[], counts: object, finishReason?: string) => ({
      candidates: [{ content: { role: 'model', parts }, finishReason }],
      usageMetadata: { promptTokenCount: 100, ...counts },
    })
    return [
      ...halves(shown).map((text) => chunk([{ text, thought: true }], { thoughtsTokenCount: 5 })),
      ...halves(text).map((text) => chunk([{ text }], { candidatesTokenCount: 1 })),
      chunk(
        last,
        { cachedContentTokenCount: 60, thoughtsTokenCount: 5, candidatesTokenCount: 15 },
        { length: 'MAX_TOKENS', refused: 'SAFETY' }[finish] ?? 'STOP',
      ),
    ]
  },

  error: (code, message) => ({ error: { code, message } }),
  overflow: 'The input token count (1100000) exceeds the maximum number of tokens allowed (1048576).',
}
