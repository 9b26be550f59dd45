/** What stands in for content that is empty, on its way, or failed to come. */
import type { UseInfiniteQueryResult } from '@tanstack/react-query'
import { TurnkeepError } from '@turnkeep/client'
import { LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Button } from './button.tsx'

export interface EmptyProps {
  icon?: LucideIcon
  title: string
  /** What to do about it. */
  hint?: ReactNode
  children?: ReactNode
}

export function Empty({ icon: Icon, title, hint, children }: EmptyProps): ReactNode {
  return (
    <div className="flex flex-1 flex-col items-center justify-center gap-1 px-6 py-10 text-center">
      {Icon && (
        <span className="mb-2 grid size-10 place-items-center rounded-xl border bg-sunken text-soft">
          <Icon className="size-5" />
        </span>
      )}
      <p className="font-medium text-base">{title}</p>
      {hint && <p className="wrap-anywhere max-w-sm text-soft">{hint}</p>}
      {children && <div className="mt-3 flex gap-2">{children}</div>}
    </div>
  )
}

/** It appears late, so that a quick answer shows no flash. */
export function Loading(): ReactNode {
  return (
    <div
      role="status"
      className="flex flex-1 items-center justify-center gap-2 p-10 text-soft starting:invisible transition-[visibility] delay-300"
    >
      <LoaderCircle className="motion-safe:animate-spin" /> {t.ui.loading}
    </div>
  )
}

const codeOf = (error: unknown): string | undefined =>
  error instanceof TurnkeepError ? error.code : undefined

export const isNotFound = (error: unknown): boolean =>
  ['not_found', 'unknown_agent'].includes(codeOf(error) ?? '')

export function describeError(error: unknown): string {
  if (codeOf(error) === 'unreachable') return t.ui.unreachable
  return error instanceof Error ? error.message : String(error)
}

export function Failure({ error, retry }: { error: unknown; retry?: () => unknown }): ReactNode {
  const title = isNotFound(error)
    ? t.ui.notFound
    : codeOf(error) === 'forbidden'
      ? t.ui.forbidden
      : t.ui.failed
  return (
    <div role="alert" className="flex flex-1">
      <Empty icon={TriangleAlert} title={title} hint={describeError(error)}>
        {retry && title === t.ui.failed && <Button onClick={() => void retry()}>{t.ui.retry}</Button>}
      </Empty>
    </div>
  )
}

/** A refusal inside a form. */
export function InlineError({ error }: { error: unknown }): ReactNode {
  if (!error) return null
  return (
    <p role="alert" className="wrap-anywhere whitespace-pre-wrap rounded-md bg-bad-wash px-3 py-2 text-bad">
      {describeError(error)}
    </p>
  )
}

export interface LoadedProps<T> {
  query: { data: T | undefined; error: Error | null; refetch: () => unknown }
  children: (data: T) => ReactNode
}

/** What was read stays on screen through an outage, but not once the server says that it is gone. */
export function Loaded<T>({ query: { data, error, refetch }, children }: LoadedProps<T>): ReactNode {
  if (data !== undefined && !isNotFound(error)) return children(data)
  return error ? <Failure error={error} retry={refetch} /> : <Loading />
}

export function More({ list }: { list: UseInfiniteQueryResult<unknown> }): ReactNode {
  if (!list.hasNextPage) return null
  return (
    <div className="flex justify-center p-2">
      <Button variant="quiet" busy={list.isFetchingNextPage} onClick={() => void list.fetchNextPage()}>
        {t.ui.more}
      </Button>
    </div>
  )
}
