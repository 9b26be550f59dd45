/** Text from people, models and tools. HTML in it is shown as text, and it makes the browser fetch nothing. */
import { Image } from 'lucide-react'
import { memo, type ReactNode } from 'react'
import ReactMarkdown, { type Components } from 'react-markdown'
import remarkBreaks from 'remark-breaks'
import remarkGfm from 'remark-gfm'
import { t } from '../text/index.ts'
import { Code } from './code.tsx'
import { Scroller } from './page.tsx'

const DEEPEST = 60

interface Tree {
  children?: Tree[]
}

function checkDepth({ children = [] }: Tree, depth = 0): void {
  if (depth > DEEPEST) throw new RangeError('The text is nested too deeply')
  for (const child of children) checkDepth(child, depth + 1)
}

const PLUGINS = [() => (tree: Tree) => checkDepth(tree), remarkGfm, remarkBreaks]

/** Only whole web and mail addresses. A relative one would be a link into the console or its API. */
function safeUrl(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined
  return url && ['https:', 'http:', 'mailto:'].includes(url.protocol) ? url.href : undefined
}

const OUTWARD = { target: '_blank', rel: 'noopener noreferrer nofollow' }

const components: Components = {
  // The page has the first two levels of headings.
  h1: 'h3',
  h2: 'h3',
  h3: 'h4',
  h5: 'h4',
  h6: 'h4',
  a: ({ href, children }) =>
    href ? (
      <a href={href} title={href} className="link" {...OUTWARD}>
        {children}
      </a>
    ) : (
      children
    ),
  // An image's URL can carry what the model has read to another host, so it is a link that names the host.
  img: ({ src, alt }) =>
    src?.startsWith('http') ? (
      <a href={src} title={src} className="rounded-md border bg-sunken px-2 py-1 text-sm" {...OUTWARD}>
        <Image className="mr-1.5 inline align-text-bottom text-soft" />
        {alt && `${alt} · `}
        <span className="text-accent">{t.ui.openImage(new URL(src).host)}</span>
      </a>
    ) : (
      alt
    ),
  input: ({ checked }) => (
    <input type="checkbox" checked={checked} disabled aria-label={checked ? t.ui.done : t.ui.notDone} />
  ),
  table: ({ children }) => (
    <Scroller label={t.ui.table}>
      <table>{children}</table>
    </Scroller>
  ),
  pre: ({ node }) => {
    const code = node?.children.find((child) => child.type === 'element')
    const text = code?.children.find((child) => child.type === 'text')?.value ?? ''
    const language = /language-(.+)/.exec(String(code?.properties.className))?.[1]
    return <Code text={text.replace(/\n$/, '')} language={language} whole />
  },
}

/** Nesting that would exhaust the parser's stack or the browser's is shown as it was written. */
function render(text: string): ReactNode {
  try {
    return ReactMarkdown({ children: text, remarkPlugins: PLUGINS, urlTransform: safeUrl, components })
  } catch {
    return <p className="whitespace-pre-wrap">{text}</p>
  }
}

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return <div className="prose">{render(text)}</div>
})
