/** The task that converts HTML to Markdown. A page decides how long that takes. */
/// <reference path="./html-libraries.d.ts" />
import { isUtf8 } from 'node:buffer'
import { legacyHookDecode } from '@exodus/bytes/encoding.js'
import plugins from '@joplin/turndown-plugin-gfm'
import domino, { type Document, type Element } from '@mixmark-io/domino'
import sniffEncoding from 'html-encoding-sniffer'
import Turndown from 'turndown'

const UNSEEN = 'script, style, noscript, template, svg, iframe, [hidden]'
const LINK_ATTRIBUTES = { a: 'href', img: 'src' }

export interface HtmlPage {
  body: Uint8Array
  /** From the response's Content-Type. */
  charset: string | undefined
  url: string
}

function decode({ body, charset }: HtmlPage): string {
  // The download may have cut a character in two, so what follows the last tag does not count.
  const untilLastTag = body.subarray(0, body.lastIndexOf('>'.charCodeAt(0)) + 1)
  const defaultEncoding = isUtf8(untilLastTag) ? 'UTF-8' : 'windows-1252'
  return legacyHookDecode(
    body,
    sniffEncoding(body, { transportLayerEncodingLabel: charset, defaultEncoding }),
  )
}

const select = (page: Document, selector: string): Element[] => Array.from(page.querySelectorAll(selector))
const absolute = (link: string, base: string): string =>
  URL.canParse(link, base) ? new URL(link, base).href : ''

/** Decodes the page as a browser would, leaves out what a browser would hide, and makes links absolute. */
export function convertHtml(given: HtmlPage): string {
  const page = domino.createDocument(decode(given), true)
  const { title } = page
  const base = absolute(page.querySelector('base[href]')?.getAttribute('href') ?? '', given.url) || given.url
  for (const element of select(page, UNSEEN)) element.remove()
  for (const [tag, attribute] of Object.entries(LINK_ATTRIBUTES)) {
    for (const element of select(page, `${tag}[${attribute}]`)) {
      const link = absolute(element.getAttribute(attribute) ?? '', base)
      if (/^(https?|mailto|tel):/.test(link)) element.setAttribute(attribute, link)
      else element.removeAttribute(attribute)
    }
  }
  const converter = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' })
  const markdown = page.body ? converter.use(plugins.gfm).turndown(page.body) : ''
  return title ? `Title: ${title}\n\n${markdown}` : markdown
}
