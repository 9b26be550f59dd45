import { exactJson } from '@turnkeep/contracts'
import { clsx } from 'clsx'
import { lazy, type ReactNode, Suspense } from 'react'
import { t } from '../text/index.ts'
import { CopyButton } from './copy.tsx'
import { Scroller } from './page.tsx'

// Without its chunk, as while the server is away, code is still shown.
const Highlighted = lazy(() =>
  import('./highlighted.tsx').catch(() => ({ default: ({ text }: { text: string }): ReactNode => text })),
)

export interface CodeProps {
  text: string
  language?: string
  label?: string
  /** Breaks long lines. */
  wrap?: boolean
  /** Shows all of it, however tall. */
  whole?: boolean
}

export function Code({ text, language, label = t.ui.code, wrap, whole }: CodeProps): ReactNode {
  return (
    <div className="group/code relative min-w-0 rounded-md border bg-sunken">
      <Scroller label={label} className={clsx('rounded-md', !whole && 'max-h-80')}>
        <pre className={clsx('px-3 py-2 text-xs leading-5', wrap && 'wrap-anywhere whitespace-pre-wrap')}>
          <code>
            <Suspense fallback={text}>
              {language ? <Highlighted text={text} language={language} /> : text}
            </Suspense>
          </code>
        </pre>
      </Scroller>
      <CopyButton
        text={text}
        className="absolute top-1 right-1 bg-sunken opacity-0 focus:opacity-100 group-hover/code:opacity-100"
      />
    </div>
  )
}

export function Json({ value, ...rest }: { value: unknown } & Pick<CodeProps, 'label' | 'whole'>): ReactNode {
  return <Code text={exactJson(value ?? null, 2)} language="json" wrap {...rest} />
}
