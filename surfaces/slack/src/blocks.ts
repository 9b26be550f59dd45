/**
 * Reads Block Kit into mrkdwn. Slack keeps adding kinds of block, so a kind that is not named here still gives the
 * texts that it holds, and no shape is an error.
 */
import { SlackFile } from './files.ts'

/** Slack's own blocks are about six levels deep. */
const MAX_DEPTH = 16

type Node = Record<string, unknown>

const isNode = (value: unknown): value is Node => typeof value === 'object' && value !== null
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
const stringOf = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : ''

const ESCAPES: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;' }
export const literal = (value: unknown): string =>
  stringOf(value).replace(/[<>&]/g, (sign) => ESCAPES[sign] ?? sign)

export const linesOf = (texts: readonly (string | undefined)[]): string => texts.filter(Boolean).join('\n')

/** `label` is mrkdwn. */
export const linkTo = (url: unknown, label: string): string =>
  stringOf(url) && label ? `[${label}](${literal(url)})` : label || literal(url)

/** Where a kind of block that is not named below keeps what it shows, in the order in which it shows it. */
const SHOWN_FIELDS = [
  'title',
  'subtitle',
  'label',
  'text',
  'fields',
  'body',
  'description',
  'details',
  'output',
  'elements',
  'tasks',
  'element',
  'accessory',
  'actions',
  'hint',
]

function styled(text: string, style: unknown): string {
  if (!isNode(style) || text.trim() === '') return text
  const marks = [style.code && '`', style.strike && '~', style.italic && '_', style.bold && '*']
  return marks.reduce<string>((inner, mark) => (mark ? `${mark}${inner}${mark}` : inner), text)
}

function tableOf(rows: string[][]): string {
  const lineOf = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('\n', ' ').replaceAll('|', '\\|')).join(' | ')} |`
  const [head, ...rest] = rows
  return head ? linesOf([head, head.map(() => '---'), ...rest].map(lineOf)) : ''
}

function read(value: unknown, files: SlackFile[], depth: number): string {
  if (!isNode(value) || depth > MAX_DEPTH) return literal(value)
  const inner = (child: unknown): string => read(child, files, depth + 1)
  if (Array.isArray(value)) return linesOf(value.map(inner))
  const elements = (): string[] => listOf(value.elements).map(inner)

  switch (value.type) {
    case 'mrkdwn':
      return stringOf(value.text)
    case 'text':
      return styled(literal(value.text), value.style)
    case 'link':
      return linkTo(value.url, value.text === value.url ? '' : literal(value.text))
    case 'user':
      return `<@${literal(value.user_id)}>`
    case 'channel':
      return `<#${literal(value.channel_id)}>`
    case 'usergroup':
      return `@${literal(value.usergroup_id)}`
    case 'broadcast':
      return `@${literal(value.range)}`
    case 'emoji':
      return `:${literal(value.name)}:`
    case 'date':
      return literal(value.fallback ?? new Date(Number(value.timestamp) * 1000).toJSON())
    case 'color':
    case 'raw_number':
      return literal(value.text ?? value.value)
    case 'rich_text_section':
      return elements().join('')
    case 'rich_text':
      return linesOf(elements().map((part) => part.replace(/\n$/, '')))
    case 'rich_text_quote':
      return elements().join('').replace(/^/gm, '&gt; ')
    case 'rich_text_preformatted':
      return `\`\`\`\n${elements().join('')}\n\`\`\``
    case 'rich_text_list': {
      const indent = '  '.repeat(Math.min(Math.max(Number(value.indent) || 0, 0), 8))
      const first = (Number(value.offset) || 0) + 1
      const bullet = (index: number): string => (value.style === 'ordered' ? `${first + index}.` : '-')
      return linesOf(elements().map((item, index) => `${indent}${bullet(index)} ${item}`))
    }
    case 'header':
      return `# ${inner(value.text)}`
    case 'divider':
      return '---'
    case 'context':
    case 'actions':
      return elements().filter(Boolean).join(' ')
    case 'table':
    case 'data_table':
      return linesOf([inner(value.caption), tableOf(listOf(value.rows).map((row) => listOf(row).map(inner)))])
    case 'button':
      return `[Button: ${linkTo(value.url, inner(value.text))}]`
    case 'video':
      return linesOf([
        `[Video: ${linkTo(value.title_url ?? value.video_url, inner(value.title))}]`,
        inner(value.description),
      ])
    case 'image': {
      const { slack_file: file, title, alt_text: alt, image_url: url } = value
      if (isNode(file)) files.push(SlackFile.parse({ name: 'image', url_private: file.url, ...file }))
      return `[Image: ${linkTo(url, inner(title) || literal(alt))}]`
    }
    default:
      return linesOf(SHOWN_FIELDS.map((field) => inner(value[field]))) || linkTo(value.url, '')
  }
}

/** `files` are the pictures that Slack itself stores. One at another address is named, and never fetched. */
export function readBlocks(blocks: readonly unknown[] = []): { mrkdwn: string; files: SlackFile[] } {
  const files: SlackFile[] = []
  return { mrkdwn: read(blocks, files, 0), files }
}

export function areAllOfType(blocks: readonly unknown[], ...types: string[]): boolean {
  return blocks.every((block) => isNode(block) && types.includes(stringOf(block.type)))
}
