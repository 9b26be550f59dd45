/** Reads what a message shows besides its `content`: embeds, components, a poll and stickers. */
import type { APIEmbed, APIMessage } from '@discordjs/core'
import type { Upload } from './files.ts'

/** Discord's own components are three levels deep. */
const MAX_DEPTH = 8

interface Media {
  url?: string | undefined
  content_type?: string | null | undefined
}

/** The fields by which any kind of component shows something. So a kind that Discord adds later is read too. */
interface Component {
  type?: number
  content?: string
  label?: string
  placeholder?: string
  description?: string | null
  url?: string
  media?: Media
  file?: Media
  items?: Component[]
  components?: Component[]
  accessory?: Component
}

export interface Shown {
  text: string
  /** Pictures and files that were uploaded to Discord. One at another address is named, and never fetched. */
  uploads: Upload[]
}

export const linesOf = (texts: readonly (string | null | undefined | false)[]): string =>
  texts.filter(Boolean).join('\n')

const linkTo = (url: string | undefined, label: string | undefined): string | undefined =>
  url && label ? `[${label}](${url})` : (label ?? url)

function readMedia(
  { url, content_type }: Media = {},
  origins: string[],
  uploads: Upload[],
): string | undefined {
  const address = url === undefined ? null : URL.parse(url)
  if (!address || !url) return undefined
  if (!origins.includes(address.origin) || !address.pathname.startsWith('/attachments/'))
    return `[Image: ${url}]`
  uploads.push({ filename: address.pathname.split('/').at(-1) ?? '', url, content_type })
  return undefined
}

export function readEmbed(embed: APIEmbed, origins: string[]): Shown {
  const { author, title, url, description, fields = [], image, footer } = embed
  const uploads: Upload[] = []
  const text = linesOf([
    author?.name,
    title && linkTo(url, title),
    description,
    ...fields.map(({ name, value }) => `${name}: ${value}`),
    readMedia(image, origins, uploads),
    footer?.text,
  ])
  return { text, uploads }
}

function readComponent(component: Component, origins: string[], uploads: Upload[], depth = 0): string {
  if (depth > MAX_DEPTH) return ''
  const { content, label, url, placeholder, description, media, file, accessory } = component
  const children = [
    ...(component.components ?? []),
    ...(component.items ?? []),
    ...(accessory ? [accessory] : []),
  ]
  return linesOf([
    content,
    label && `[Button: ${linkTo(url, label)}]`,
    placeholder && `[Menu: ${placeholder}]`,
    description,
    readMedia(media ?? file, origins, uploads),
    ...children.map((child) => readComponent(child, origins, uploads, depth + 1)),
  ])
}

export type Extras = Partial<Pick<APIMessage, 'components' | 'poll' | 'sticker_items'>>

export function readExtras({ components = [], poll, sticker_items = [] }: Extras, origins: string[]): Shown {
  const uploads: Upload[] = []
  const text = linesOf([
    ...components.map((component) => readComponent(component, origins, uploads)),
    poll && `[Poll: ${poll.question.text}]`,
    ...(poll?.answers ?? []).map(({ poll_media }) => `- ${poll_media.text}`),
    ...sticker_items.map(({ name }) => `[Sticker: ${name}]`),
  ])
  return { text, uploads }
}
