/** Moving a card between columns by mouse or touch. */
import {
  type Announcements,
  DndContext,
  DragOverlay,
  MouseSensor,
  pointerWithin,
  TouchSensor,
  type UniqueIdentifier,
  useSensor,
  useSensors,
} from '@dnd-kit/core'
import type { WorkSummary } from '@turnkeep/contracts'
import { type ReactNode, useState } from 'react'
import { t } from '../text/index.ts'
import { wordFor } from '../text/language.ts'
import { LiftedCard } from './card.tsx'
import { COLUMNS, type ColumnName } from './moves.ts'

const words = t.board

const nameOf = (id: UniqueIdentifier): string => wordFor(words.columns, String(id))

const announcements: Announcements = {
  onDragStart: () => undefined,
  onDragOver: ({ over }) => (over ? words.over(nameOf(over.id)) : undefined),
  onDragEnd: ({ over }) => (over ? words.dropped(nameOf(over.id)) : words.putBack),
  onDragCancel: () => words.putBack,
}

const ACCESSIBILITY = { announcements, screenReaderInstructions: { draggable: words.moveHelp } }
const MOUSE = { activationConstraint: { distance: 5 } }
const TOUCH = { activationConstraint: { delay: 250, tolerance: 8 } }

export interface DraggingProps {
  items: WorkSummary[]
  onDrop: (item: WorkSummary, to: ColumnName) => void
  children: ReactNode
}

export function Dragging({ items, onDrop, children }: DraggingProps): ReactNode {
  const [liftedId, setLiftedId] = useState<UniqueIdentifier>()
  const lifted = items.find(({ id }) => id === liftedId)
  const sensors = useSensors(useSensor(MouseSensor, MOUSE), useSensor(TouchSensor, TOUCH))
  return (
    <DndContext
      sensors={sensors}
      collisionDetection={pointerWithin}
      accessibility={ACCESSIBILITY}
      onDragStart={({ active }) => setLiftedId(active.id)}
      onDragCancel={() => setLiftedId(undefined)}
      onDragEnd={({ over }) => {
        const to = COLUMNS.find((name) => name === over?.id)
        setLiftedId(undefined)
        if (lifted && to) onDrop(lifted, to)
      }}
    >
      {children}
      <DragOverlay dropAnimation={null}>{lifted && <LiftedCard item={lifted} />}</DragOverlay>
    </DndContext>
  )
}
