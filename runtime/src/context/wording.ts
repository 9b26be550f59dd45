/**
 * The text that stored events get in a prompt. A change here changes old prompts too, so providers' caches miss once.
 */
import {
  type ArtifactRef,
  type Checkpoint,
  describePrincipal,
  type EventData,
  principalId,
  type TurnContext,
} from '@turnkeep/contracts'
import { truncate } from '../tools/presentation.ts'

/** This share of an excerpt comes from the end of the message, where the actual request often is. */
const TAIL_SHARE = 1 / 8

const section = (tag: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? [`<${tag}>`, ...lines, `</${tag}>`] : []

/** Anyone may have written recalled text, and a model wrote pins and summaries. None may open or close a section. */
const escapeTags = (text: string): string =>
  text.replace(
    /<(?=\/?(context|work|memories|knowledge|passage|pinned-facts|resolved-calls|summary-of-earlier-conversation)\b)/gi,
    '‹',
  )

export function withArtifacts(text: string, artifacts: readonly ArtifactRef[]): string {
  const describe = ({ id, name, mediaType, bytes }: ArtifactRef): string =>
    `[Artifact ${id}: ${JSON.stringify(name)}, ${mediaType}, ${bytes} bytes]`
  return [text, ...artifacts.map(describe)].filter((line) => line !== '').join('\n')
}

function pinLines(pins: Readonly<Record<string, string | null>>): string[] {
  const lines = Object.entries(pins).map(([key, value]) =>
    escapeTags(`${key}: ${value ?? '(no longer pinned)'}`),
  )
  return section('pinned-facts', lines)
}

function renderContext({ time, pins = {}, work, memories = [], passages = [] }: TurnContext): string {
  const lines = [
    ...(time ? [`Time: ${time}`] : []),
    ...pinLines(pins),
    ...section('work', work === undefined ? [] : [escapeTags(work) || 'No work is open now.']),
    ...section(
      'memories',
      memories.map(({ id, text }) => `- ${escapeTags(text)} (id ${id})`),
    ),
    ...section(
      'knowledge',
      passages.map(
        ({ document, text }) =>
          `<passage document=${JSON.stringify(escapeTags(document))}>\n${escapeTags(text)}\n</passage>`,
      ),
    ),
  ]
  return section('context', lines).join('\n')
}

const renderedContexts = new WeakMap<TurnContext, string>()

/** Empty for an empty context. The text is cached, because each step needs the context of every earlier turn. */
export function contextText(context: TurnContext): string {
  const text = renderedContexts.get(context) ?? renderContext(context)
  renderedContexts.set(context, text)
  return text
}

/** Says what became of calls that the model was told had an unknown outcome, or whose work was stopped. */
export function resolutionsText(texts: readonly string[]): string {
  return section('resolved-calls', texts.map(escapeTags)).join('\n')
}

/** Empty for a checkpoint with no summary, pins or request, as when the conversation was started afresh. */
export function checkpointText({ summary, pins, request }: Checkpoint): string {
  const earlier = section('summary-of-earlier-conversation', summary ? [escapeTags(summary)] : [])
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

const schemaInstruction = (schema: string): string =>
  `Your final reply to this message must be one JSON value and nothing else. It must fit this JSON Schema: ${schema}`

/** Asks the model to correct a schema violation. It repeats the schema, as the message may be summarised by now. */
export function repairText(violations: string, schema: string): string {
  return `[That reply was not accepted: ${violations}. ${schemaInstruction(schema)}]`
}

/** `owner` is the one sender who needs no name: the person of a private conversation, or the service that opened it. */
export function messageText(message: EventData<'message.user'>, owner: string): string {
  const { sender, context, attachments = [], outputSchema } = message
  const from = principalId(sender) === owner ? [] : [`[From ${JSON.stringify(describePrincipal(sender))}]`]
  const appContext =
    context === undefined ? [] : [`[Context from the application]\n${JSON.stringify(context)}\n`]
  const schemaLines = outputSchema ? ['', `[${schemaInstruction(outputSchema)}]`] : []
  return [...from, ...appContext, withArtifacts(bodyOf(message), attachments), ...schemaLines].join('\n')
}

/** A user's message without what Turnkeep put before it. */
export function withoutAdditions(text: string): string {
  return text.replace(
    /^(<(context|summary-of-earlier-conversation|pinned-facts|resolved-calls)>\n.*?\n<\/\2>\n+)+/s,
    '',
  )
}
