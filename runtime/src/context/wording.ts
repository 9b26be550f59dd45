/** How stored things read in a prompt. A change here changes old prompts too, and so costs every cache once. */
import {
  type ArtifactRef,
  type Checkpoint,
  describePrincipal,
  type EventData,
  principalId,
  type TurnContext,
} from '@turnkeep/contracts'
import { truncate } from '../tools/presentation.ts'

/** Of an excerpt, this much is the message's end, where the request often stands. */
const TAIL_SHARE = 1 / 8

const section = (tag: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? [`<${tag}>`, ...lines, `</${tag}>`] : []

/** Recalled text is anyone's, and pins and summaries a model's, so none can close the section that it stands in. */
const inert = (text: string): string =>
  text.replace(
    /<(?=\/?(context|work|memories|knowledge|passage|pinned-facts|summary-of-earlier-conversation)\b)/gi,
    '‹',
  )

export function withArtifacts(text: string, artifacts: readonly ArtifactRef[]): string {
  const describe = ({ id, name, mediaType, bytes }: ArtifactRef): string =>
    `[Artifact ${id}: ${JSON.stringify(name)}, ${mediaType}, ${bytes} bytes]`
  return [text, ...artifacts.map(describe)].filter((line) => line !== '').join('\n')
}

function pinLines(pins: Readonly<Record<string, string | null>>): string[] {
  const lines = Object.entries(pins).map(([key, value]) => inert(`${key}: ${value ?? '(no longer pinned)'}`))
  return section('pinned-facts', lines)
}

function wordContext({ time, pins = {}, work, memories = [], passages = [] }: TurnContext): string {
  const lines = [
    ...(time ? [`Time: ${time}`] : []),
    ...pinLines(pins),
    ...section('work', work === undefined ? [] : [inert(work) || 'No work is open now.']),
    ...section(
      'memories',
      memories.map(({ id, text }) => `- ${inert(text)} (id ${id})`),
    ),
    ...section(
      'knowledge',
      passages.map(
        ({ document, text }) =>
          `<passage document=${JSON.stringify(inert(document))}>\n${inert(text)}\n</passage>`,
      ),
    ),
  ]
  return section('context', lines).join('\n')
}

const worded = new WeakMap<TurnContext, string>()

/** Empty when nothing is left of it. Each step needs that of every earlier turn, so it is kept. */
export function contextText(context: TurnContext): string {
  const text = worded.get(context) ?? wordContext(context)
  worded.set(context, text)
  return text
}

/** Empty after a fresh start. */
export function checkpointText({ summary, pins, request }: Checkpoint): string {
  const earlier = section('summary-of-earlier-conversation', summary ? [inert(summary)] : [])
  const carried =
    request === undefined
      ? []
      : ['You are in the middle of this request. The summary has what you did so far.', request]
  return [...earlier, ...pinLines(pins), ...carried].join('\n')
}

function bodyOf({ text, excerpt }: EventData<'message.user'>): string {
  if (!excerpt) return text
  const tailLength = Math.floor(excerpt.length * TAIL_SHARE)
  const head = truncate(text, excerpt.length - tailLength)
  const tail = text.slice(-tailLength).replace(/^[\udc00-\udfff]/, '')
  const note =
    `[The message has ${text.length} characters, too many to show. The middle is left out here: ` +
    `read it with artifact_read, id ${excerpt.artifact.id}, from offset ${head.length}.]`
  return `${head}\n\n${note}\n\n${tail}`
}

const formText = (schema: string): string =>
  `Your final reply to this message must be one JSON value and nothing else. It must fit this JSON Schema: ${schema}`

/** It has the schema again, as a summary may stand for the message by now. */
export function repairText(mistakes: string, schema: string): string {
  return `[That reply was not accepted: ${mistakes}. ${formText(schema)}]`
}

/** `owner` is the one sender who needs no name: the person of a private conversation, or the service that opened it. */
export function messageText(message: EventData<'message.user'>, owner: string): string {
  const { sender, context, attachments = [], outputSchema } = message
  const from = principalId(sender) === owner ? [] : [`[From ${JSON.stringify(describePrincipal(sender))}]`]
  const vouched =
    context === undefined ? [] : [`[Context from the application]\n${JSON.stringify(context)}\n`]
  const form = outputSchema ? ['', `[${formText(outputSchema)}]`] : []
  return [...from, ...vouched, withArtifacts(bodyOf(message), attachments), ...form].join('\n')
}

/** A user's message without what Turnkeep put before it. */
export function withoutAdditions(text: string): string {
  return text.replace(/^(<(context|summary-of-earlier-conversation|pinned-facts)>\n.*?\n<\/\2>\n+)+/s, '')
}
