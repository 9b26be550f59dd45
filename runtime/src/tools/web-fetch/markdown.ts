/** Converts HTML to Markdown. A page decides how long that takes, so a worker thread does it. */
import { ToolRefusal } from '@turnkeep/contracts'
import { sideThread } from '../side-thread.ts'
import type { Page } from './download.ts'

const CONVERTER_SCRIPT = String.raw`
  function answer({ here, body, charset, url }) {
    const load = require('node:module').createRequire(here)
    const defaultEncoding = require('node:buffer').isUtf8(body.subarray(0, body.lastIndexOf(62) + 1))
      ? 'UTF-8'
      : 'windows-1252'
    const encoding = load('html-encoding-sniffer')(body, { transportLayerEncodingLabel: charset, defaultEncoding })
    const html = load('@exodus/bytes/encoding.js').legacyHookDecode(body, encoding)
    const page = load('@mixmark-io/domino').createDocument(html, true)
    const each = (selector, change) => Array.from(page.querySelectorAll(selector)).forEach(change)
    const whole = (link, base) => (URL.canParse(link, base) ? new URL(link, base).href : '')

    const { title } = page
    const base = whole(page.querySelector('base[href]')?.getAttribute('href') ?? '', url) || url
    each('script, style, noscript, template, svg, iframe, [hidden]', (node) => node.remove())
    for (const [tag, attribute] of [['a', 'href'], ['img', 'src']]) {
      each(tag + '[' + attribute + ']', (node) => {
        const link = whole(node.getAttribute(attribute), base)
        if (/^(https?|mailto|tel):/.test(link)) node.setAttribute(attribute, link)
        else node.removeAttribute(attribute)
      })
    }
    const Turndown = load('turndown')
    const converter = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' })
    converter.use(load('@joplin/turndown-plugin-gfm').gfm)
    const markdown = page.body ? converter.turndown(page.body) : ''
    return title ? 'Title: ' + title + '\n\n' + markdown : markdown
  }`

export function isHtml({ contentType, body }: Page): boolean {
  if (contentType) return /^(text\/html|application\/xhtml\+xml)\b/i.test(contentType)
  return /^\s*<(!doctype html|html)/i.test(body.toString('utf8', 0, 256))
}

/** Decodes the page as a browser would, leaves out what a browser would hide, and makes links absolute. */
export async function toMarkdown({ url, contentType, body }: Page, signal: AbortSignal): Promise<string> {
  const charset = /;\s*charset="?([^\s";]+)/i.exec(contentType)?.[1]
  const question = { here: import.meta.url, body, charset, url: url.href }
  const thread = sideThread<typeof question, string>(CONVERTER_SCRIPT)
  try {
    return await thread.ask(question, signal)
  } catch (error) {
    throw new ToolRefusal(`The page could not be turned into Markdown (${error}).`)
  } finally {
    await thread.end()
  }
}
