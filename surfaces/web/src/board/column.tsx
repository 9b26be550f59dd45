import { useDroppable } from '@dnd-kit/core'
import type { WorkSummary } from '@turnkeep/contracts'
import { clsx } from 'clsx'
import { CircleCheck, CircleDot, CirclePause, ScanEye } from 'lucide-react'
import { type ReactNode, useEffect } from 'react'
import { t } from '../text/index.ts'
import { WorkCard } from './card.tsx'
import type { Carrying } from './carrying.ts'
import type { ColumnName } from './moves.ts'

const ICONS: Record<ColumnName, ReactNode> = {
  open: <CircleDot className="text-info" />,
  blocked: <CirclePause className="text-warn" />,
  review: <ScanEye className="text-accent" />,
  closed: <CircleCheck className="text-good" />,
}

export interface ColumnProps {
  name: ColumnName
  items: WorkSummary[]
  lastMoved: string | undefined
  carrying: Carrying
  more: ReactNode
}

export function Column({ name, items, lastMoved, carrying, more }: ColumnProps): ReactNode {
  const { node, setNodeRef, isOver } = useDroppable({ id: name })
  const isChosen = carrying.over === name
  useEffect(() => {
    if (isChosen) node.current?.scrollIntoView({ block: 'nearest', inline: 'nearest' })
  }, [isChosen, node])
  return (
    <section
      ref={setNodeRef}
      aria-label={t.board.columns[name]}
      className={clsx(
        'flex min-w-60 flex-1 basis-0 flex-col rounded-lg bg-sunken max-sm:min-w-72',
        (isOver || isChosen) && 'ring-2 ring-accent',
      )}
    >
      <h2 className="flex h-10 shrink-0 items-center gap-2 px-3 font-medium">
        {ICONS[name]} {t.board.columns[name]}
        <span className="font-normal text-soft tabular-nums">{more ? `${items.length}+` : items.length}</span>
      </h2>
      <div className="relative min-h-0 flex-1 overflow-y-auto px-2 pb-2">
        {items.length === 0 && !more && <p className="py-6 text-center text-soft">{t.board.emptyColumn}</p>}
        <ul className="flex flex-col gap-2">
          {items.map((item) => (
            <WorkCard
              key={item.id}
              item={item}
              grip={carrying.gripOf(item)}
              wasMoved={item.id === lastMoved}
            />
          ))}
        </ul>
        {more}
      </div>
    </section>
  )
}
