import { useDraggable } from '@dnd-kit/core'
import type { WorkSummary } from '@turnkeep/contracts'
import { clsx } from 'clsx'
import { GripVertical } from 'lucide-react'
import { type ComponentProps, type ReactNode, useEffect } from 'react'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { IconButton } from '../ui/button.tsx'
import { RowLink } from '../ui/row-link.tsx'
import { Time } from '../ui/time.tsx'
import { isStuck, ownerOf, Progress, WorkBadge } from './status.tsx'

const CARD = 'relative flex flex-col gap-1.5 rounded-lg border bg-raised px-3 py-2.5'

function Face({ item, children }: { item: WorkSummary; children: ReactNode }): ReactNode {
  const obstacle = item.tasks.find(({ status }) => status === 'failed') ?? item.tasks.find(isStuck)
  return (
    <>
      <p className="wrap-anywhere line-clamp-3 pr-5 font-medium">{children}</p>
      {obstacle && !item.closedAt && (
        <p className="wrap-anywhere line-clamp-2 text-warn text-xs">
          {obstacle.title}: {obstacle.reason ?? t.board.taskStatuses[obstacle.status]}
        </p>
      )}
      <div className="flex h-5 items-center gap-2 text-soft text-xs">
        {(item.held || item.closedAt) && <WorkBadge item={item} />}
        <span className="flex-1 truncate">{ownerOf(item)}</span>
        {!item.closedAt && <Progress tasks={item.tasks} />}
        <Time at={item.closedAt ?? item.updatedAt} />
      </div>
    </>
  )
}

export function LiftedCard({ item }: { item: WorkSummary }): ReactNode {
  return (
    <div aria-hidden className={clsx(CARD, 'cursor-grabbing shadow-pop')}>
      <Face item={item}>{item.title}</Face>
    </div>
  )
}

export interface CardProps {
  item: WorkSummary
  grip: ComponentProps<'button'>
  wasMoved: boolean
}

/** The whole card drags. Its grip is the way in for a keyboard. */
export function WorkCard({ item, grip, wasMoved }: CardProps): ReactNode {
  const mayMove = useMay('work.move') && !item.closedAt
  const { node, setNodeRef, listeners, attributes, isDragging } = useDraggable({
    id: item.id,
    disabled: !mayMove,
  })
  // In another column it is a new element, and the focus was lost with the old one.
  useEffect(() => {
    if (wasMoved && document.activeElement === document.body)
      node.current?.querySelector<HTMLElement>('button')?.focus()
  }, [wasMoved, node])
  return (
    <li
      ref={setNodeRef}
      className={clsx(
        CARD,
        'group touch-manipulation select-none hover:border-edge',
        isDragging && 'opacity-40',
        grip['aria-pressed'] && 'border-accent shadow-pop',
      )}
      {...listeners}
    >
      <Face item={item}>
        <RowLink
          to={`/board/${item.id}`}
          draggable={false}
          className="-outline-offset-1 [-webkit-touch-callout:none]"
        >
          {item.title}
        </RowLink>
      </Face>
      {mayMove && (
        <IconButton
          small
          icon={GripVertical}
          label={t.board.move(item.title)}
          className="absolute top-1.5 right-1 cursor-grab! opacity-0 focus-visible:opacity-100 group-hover:opacity-100 pointer-coarse:opacity-100"
          aria-describedby={attributes['aria-describedby']}
          {...grip}
        />
      )}
    </li>
  )
}
