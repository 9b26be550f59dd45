import { isUtf8 } from 'node:buffer'
import { SetupError, textOfFile } from '@turnkeep/contracts'
import { compile, type FormatCallback } from 'html-to-text'

/** Writes headings as in Markdown, so that passages start at headings and include them. */
const heading: FormatCallback = (element, walk, builder) => {
  const hashes = '#'.repeat(Number(element.name?.slice(1)))
  builder.openBlock({ leadingLineBreaks: 2 })
  walk(element.children, builder)
  builder.closeBlock({
    trailingLineBreaks: 2,
    blockTransform: (title) => title.trim() && `${hashes} ${title.replace(/\s+/g, ' ')}`,
  })
}

const cell: FormatCallback = (element, walk, builder) => {
  walk(element.children, builder)
  builder.addInline(' | ')
}

const format = (name: string, ...selectors: string[]) =>
  selectors.map((selector) => ({ selector, format: name }))

const convert = compile({
  wordwrap: false,
  formatters: { heading, cell },
  selectors: [
    ...format('heading', 'h1', 'h2', 'h3', 'h4', 'h5', 'h6'),
    ...format('skip', 'nav', 'img', 'svg', 'template', 'noscript'),
    ...format('block', 'title', 'tr', 'dt', 'dd', 'summary', 'figcaption', 'caption'),
    ...format('cell', 'td', 'th'),
    ...format('inline', 'a'),
  ],
})

/** A page's declared encoding is used only if the page is not valid UTF-8. */
function decode(path: string, bytes: Buffer): string {
  const declared = /(?:charset|encoding)\s*=\s*["']?([\w-]+)/i.exec(bytes.toString('latin1', 0, 1024))?.[1]
  if (isUtf8(bytes) || declared === undefined || /^utf/i.test(declared)) return textOfFile(path, bytes)
  try {
    return new TextDecoder(declared, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')
  } catch {
    throw new SetupError(`${path}: It cannot be read as ${declared}, which it declares: save it as UTF-8.`)
  }
}

export function textOfHtml(path: string, bytes: Buffer): string {
  const html = decode(path, bytes)
  try {
    return convert(html)
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    throw new SetupError(`${path}: Its elements nest too deeply to be read.`)
  }
}
