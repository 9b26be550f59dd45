/** The frame of one item. Its buttons stay in reach below whatever is read. */
import { ArrowLeft, CircleCheck } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'react-router'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Scroller } from '../ui/page.tsx'
import { Empty } from '../ui/states.tsx'

export interface DetailProps {
  title: string
  status?: ReactNode
  hint?: string | false
  buttons?: ReactNode
  children: ReactNode
}

export function Back(): ReactNode {
  return (
    <Link to="/inbox" className="flex h-11 shrink-0 items-center gap-2 border-b px-4 text-soft md:hidden">
      <ArrowLeft /> {t.inbox.keys.back}
    </Link>
  )
}

export function Detail({ title, status, hint, buttons, children }: DetailProps): ReactNode {
  return (
    <article aria-label={title} className="flex min-h-0 flex-1 flex-col">
      <div className="flex min-h-12 shrink-0 items-center gap-2 border-b px-4 md:px-6">
        <h2 className="wrap-anywhere line-clamp-2 font-semibold text-base">{title}</h2>
        <span role="status" className="flex">
          {status}
        </span>
      </div>
      <Scroller label={title} className="min-h-0 max-md:flex-1">
        <div className="flex max-w-3xl flex-col gap-5 p-4 md:px-6 md:py-5">
          {hint && <p className="text-base">{hint}</p>}
          {children}
        </div>
      </Scroller>
      {buttons && <div className="shrink-0 border-t px-4 py-3 md:px-6">{buttons}</div>}
    </article>
  )
}

export function ForOperators({ children }: { children: ReactNode }): ReactNode {
  if (!useMay('alerts.close')) return <p className="text-soft">{t.inbox.forOperators}</p>
  return <div className="flex flex-wrap gap-2 max-sm:*:flex-1">{children}</div>
}

export function ConversationLink({ id }: { id: string }): ReactNode {
  return (
    <Link to={`/conversations/${id}`} className="link">
      {t.inbox.openConversation}
    </Link>
  )
}

export function Gone(): ReactNode {
  return <Empty icon={CircleCheck} title={t.inbox.gone} hint={t.inbox.goneHint} />
}
