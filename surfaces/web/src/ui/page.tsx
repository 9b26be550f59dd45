import { clsx } from 'clsx'
import { ArrowLeft } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import { Link } from 'react-router'
import { t } from '../text/index.ts'

export interface PageHeaderProps {
  /** Also the title of the browser's tab. */
  title: string
  /** Where the arrow before the title leads. */
  back?: string
  /** Stands before the title. */
  lead?: ReactNode
  /** Stands beside the title, as a status does. */
  detail?: ReactNode
  actions?: ReactNode
}

export function PageHeader({ title, back, lead, detail, actions }: PageHeaderProps): ReactNode {
  return (
    <div className="flex min-h-12 shrink-0 flex-wrap items-center gap-x-2 gap-y-1 border-b px-4 py-1.5">
      <title>{`${title} · Turnkeep`}</title>
      <div className="flex min-w-0 flex-1 basis-40 items-center gap-2">
        {back && (
          <Link to={back} aria-label={t.ui.back} className="-ml-2 rounded-md p-2 text-soft hover:bg-hover">
            <ArrowLeft />
          </Link>
        )}
        {lead}
        <h1 className="truncate font-semibold text-base">{title}</h1>
        {detail}
      </div>
      {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
    </div>
  )
}

export interface PageProps extends PageHeaderProps {
  /** Stays below the header while the body scrolls: tabs or filters. */
  toolbar?: ReactNode
  /** The children get the whole body as a flex column, and do their own padding and scrolling. */
  fill?: boolean
  children: ReactNode
}

export function Page({ toolbar, fill, children, ...header }: PageProps): ReactNode {
  return (
    <div className="flex min-h-0 min-w-0 flex-1 flex-col">
      <PageHeader {...header} />
      {toolbar && <div className="flex flex-wrap items-center gap-2 border-b px-4 py-2">{toolbar}</div>}
      {fill ? (
        <div className="flex min-h-0 flex-1 flex-col">{children}</div>
      ) : (
        <Scroller label={header.title} className="min-h-0 flex-1">
          <div className="mx-auto flex min-h-full max-w-6xl flex-col gap-6 p-4 md:p-6">{children}</div>
        </Scroller>
      )}
    </div>
  )
}

/** An area that scrolls, also by keyboard. */
export function Scroller({
  label,
  className,
  ...rest
}: ComponentProps<'div'> & { label: string }): ReactNode {
  const classes = clsx('relative overflow-auto -outline-offset-2', className)
  // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keyboard only what has the focus
  // biome-ignore lint/a11y/useSemanticElements: a fieldset is for forms
  return <div role="group" aria-label={label} tabIndex={0} className={classes} {...rest} />
}

export interface SectionProps {
  title: string
  hint?: string
  actions?: ReactNode
  children: ReactNode
}

export function Section({ title, hint, actions, children }: SectionProps): ReactNode {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-2">
      <div className="flex flex-wrap items-end justify-between gap-2">
        <div>
          <h2 className="font-semibold">{title}</h2>
          {hint && <p className="text-soft">{hint}</p>}
        </div>
        {actions && <div className="flex items-center gap-2">{actions}</div>}
      </div>
      {children}
    </section>
  )
}

export function Card({ className, ...rest }: ComponentProps<'div'>): ReactNode {
  return <div className={clsx('min-w-0 rounded-lg border bg-panel p-4', className)} {...rest} />
}

/** Labels beside their values. A row without a value is left out. */
export function Facts({ rows }: { rows: [label: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-6 gap-y-1.5">
      {rows
        .filter(([, value]) => value || value === 0)
        .map(([label, value]) => (
          <div key={label} className="contents">
            <dt className="text-soft">{label}</dt>
            <dd className="wrap-anywhere">{value}</dd>
          </div>
        ))}
    </dl>
  )
}
