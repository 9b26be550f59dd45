/** Slack calls all of these an attachment: a bot's report, a pasted table, a forwarded message and a link's preview. */
import { z } from 'zod'
import { areAllOfType, linesOf, linkTo, readBlocks } from './blocks.ts'
import { SlackFile } from './files.ts'

/** A field with an unexpected shape counts as missing, so that the message is not lost over it. */
export const lenient = <T extends z.ZodType>(field: T) => field.optional().catch(undefined)

const Text = lenient(z.union([z.string(), z.number().transform(String)]))
const Flag = lenient(z.boolean())
export const Blocks = lenient(z.array(z.unknown()))

const Plain = z.object({
  pretext: Text,
  author_name: Text,
  title: Text,
  title_link: Text,
  text: Text,
  fields: lenient(z.array(z.object({ title: Text, value: Text }))),
  blocks: Blocks,
  image_url: Text,
  actions: Blocks,
  footer: Text,
  fallback: Text,
})

export const Attachment = Plain.extend({
  is_share: Flag,
  is_msg_unfurl: Flag,
  is_app_unfurl: Flag,
  from_url: Text,
  original_url: Text,
  author_id: Text,
  author_subname: Text,
  message_blocks: lenient(z.array(z.object({ message: lenient(z.object({ blocks: Blocks })) }))),
  attachments: lenient(z.array(Plain)),
  files: lenient(z.array(SlackFile)),
})
export type Attachment = z.infer<typeof Attachment>

export interface Shown {
  mrkdwn: string
  files: SlackFile[]
}

/** Slack shows a message's blocks in place of its text. What a person typed is the same in both. */
export function readBody(text: string, blocks: readonly unknown[] = []): Shown {
  const isTyped = text !== '' && areAllOfType(blocks, 'rich_text')
  const { mrkdwn, files } = readBlocks(isTyped ? [] : blocks)
  return { mrkdwn: mrkdwn || text, files }
}

function readPlain(attachment: z.infer<typeof Plain>): Shown {
  const { pretext, author_name, title = '', title_link, text, fields = [], image_url, footer } = attachment
  const [blocks, actions] = [readBlocks(attachment.blocks), readBlocks(attachment.actions)]
  const mrkdwn = linesOf([
    pretext,
    author_name,
    linkTo(title_link, title),
    text,
    ...fields.map(({ title, value }) => [title, value].filter(Boolean).join(': ')),
    blocks.mrkdwn,
    image_url && `[Image: ${linkTo(image_url, '')}]`,
    actions.mrkdwn,
    footer,
  ])
  return { mrkdwn: mrkdwn || (attachment.fallback ?? ''), files: blocks.files }
}

function readForward(forward: Attachment): Shown {
  const { text = '', message_blocks = [], blocks, attachments = [], files = [], fallback = '' } = forward
  const body = readBody(
    text,
    message_blocks.flatMap(({ message }) => message?.blocks ?? []),
  )
  const extra = readPlain({ title: forward.title, fields: forward.fields, blocks: body.mrkdwn ? [] : blocks })
  const parts = [body, extra, ...attachments.map(readPlain)]
  const mrkdwn = linesOf(parts.map((part) => part.mrkdwn))
  return {
    mrkdwn: mrkdwn || (files.length > 0 ? '' : fallback),
    files: [...files, ...parts.flatMap((part) => part.files)],
  }
}

/** `own` is what the message's sender wrote. Of a person's attachments, that is only a pasted table. */
export function readAttachment(
  attachment: Attachment,
  isFromBot: boolean,
): Shown & { kind: 'own' | 'forward' | 'preview' } {
  const { is_share, is_msg_unfurl, is_app_unfurl, from_url, original_url, blocks = [] } = attachment
  if (is_share || is_msg_unfurl) return { kind: 'forward', ...readForward(attachment) }
  const isLink = is_app_unfurl || from_url !== undefined || original_url !== undefined
  const isTable = blocks.length > 0 && areAllOfType(blocks, 'table', 'data_table')
  const { mrkdwn, files } = readPlain(attachment)
  return { kind: !isLink && (isFromBot || isTable) ? 'own' : 'preview', mrkdwn, files }
}
