import type { WorkSummary } from '@turnkeep/contracts'
import { Plus, SearchX, SquareKanban } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useList, useRead, useWrite } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Dialog } from '../ui/dialog.tsx'
import { SearchBox } from '../ui/fields.tsx'
import { useFilters } from '../ui/filters.ts'
import { Page, Scroller } from '../ui/page.tsx'
import { Empty, Failure, Loaded, More } from '../ui/states.tsx'
import { toastError } from '../ui/toast.tsx'
import { useCarrying } from './carrying.ts'
import { CloseDialog } from './close-dialog.tsx'
import { Column } from './column.tsx'
import { Dragging } from './dragging.tsx'
import { NewItemDialog } from './item-dialogs.tsx'
import { COLUMNS, type ColumnName, columnOf, whyNotMoved } from './moves.ts'

const words = t.board

/** A card does not have the criteria that closing asks about. */
function Closing({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const { data, error, refetch } = useRead('work.get', { id })
  if (data) return <CloseDialog item={data} onClose={onClose} />
  return (
    error && (
      <Dialog title={words.closeItem} onClose={onClose}>
        <Failure error={error} retry={refetch} />
      </Dialog>
    )
  )
}

interface ColumnsProps {
  items: WorkSummary[]
  /** What stands at the foot of a column that is not read to its end. */
  more: Partial<Record<ColumnName, ReactNode>>
}

function Columns({ items, more }: ColumnsProps): ReactNode {
  const [closing, setClosing] = useState<string>()
  const [lastMoved, setLastMoved] = useState<string>()
  const move = useWrite('work.move')
  const moving = move.isPending ? move.variables : undefined
  // A card goes to its new column at once, as the server will leave it.
  const shown = items.map((item) =>
    item.id === moving?.id && item.version === moving.version
      ? { ...item, status: moving.status, held: moving.status === 'blocked', version: item.version + 1 }
      : item,
  )

  function drop(item: WorkSummary, to: ColumnName): void {
    if (to === columnOf(item)) return
    const { id, version } = item
    const refusal = whyNotMoved(item, to)
    setLastMoved(id)
    if (refusal) toastError(refusal)
    else if (to === 'closed') setClosing(id)
    else move.mutate({ id, version, status: to })
  }

  const carrying = useCarrying(drop)
  return (
    <Dragging items={shown} onDrop={drop}>
      <Scroller label={words.title} className="flex min-h-0 flex-1 gap-3 p-3">
        {COLUMNS.map((name) => (
          <Column
            key={name}
            name={name}
            items={shown.filter((item) => columnOf(item) === name)}
            lastMoved={lastMoved}
            carrying={carrying}
            more={more[name]}
          />
        ))}
      </Scroller>
      {carrying.over && <p className="px-4 pb-3 text-center text-soft">{words.carryHelp}</p>}
      <p role="status" className="sr-only">
        {carrying.announcement}
      </p>
      {closing && <Closing id={closing} onClose={() => setClosing(undefined)} />}
    </Dragging>
  )
}

export function Board(): ReactNode {
  const filters = useFilters()
  const q = filters.get('q')
  const unclosed = useList('work.list', { status: 'unclosed', q, limit: 200 }, { keepPrevious: true })
  const closed = useList('work.list', { status: 'closed', q, limit: 20 }, { keepPrevious: true })
  const [creating, setCreating] = useState(false)
  const create = useMay('work.create') && (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      {words.newItem}
    </Button>
  )
  const rest = unclosed.hasNextPage && <More list={unclosed} />
  const more = {
    open: rest,
    blocked: rest,
    review: rest,
    closed: closed.hasNextPage && <More list={closed} />,
  }

  function content(live: WorkSummary[], ended: WorkSummary[]): ReactNode {
    // An item that has just closed can be in both lists.
    const items = [...live.filter(({ id }) => !ended.some((item) => item.id === id)), ...ended]
    if (items.length > 0) return <Columns items={items} more={more} />
    if (q) return <Empty icon={SearchX} title={words.noMatch} hint={words.noMatchHint} />
    return <Empty icon={SquareKanban} title={words.none} hint={words.noneHint} />
  }

  return (
    <Page
      fill
      title={words.title}
      actions={
        <>
          <SearchBox
            label={words.search}
            initial={q}
            className="w-52"
            onSearch={(text) => filters.set('q', text)}
          />
          {create}
        </>
      }
    >
      <Loaded query={unclosed}>
        {(live) => <Loaded query={closed}>{(ended) => content(live, ended)}</Loaded>}
      </Loaded>
      {creating && <NewItemDialog onClose={() => setCreating(false)} />}
    </Page>
  )
}
