import { describePrincipal, type WorkItem } from '@turnkeep/contracts'
import { clsx } from 'clsx'
import { ChevronDown, Circle, CircleCheck, CircleX, Pencil } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Link, useParams } from 'react-router'
import { useRead, useWrite } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { audienceOf } from '../inspector/labels.tsx'
import { conversationPath } from '../inspector/paths.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Markdown } from '../ui/markdown.tsx'
import { Menu, MenuItem } from '../ui/menu.tsx'
import { Facts, Page, Section } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { CloseDialog } from './close-dialog.tsx'
import { History } from './history.tsx'
import { EditItemDialog } from './item-dialogs.tsx'
import { COLUMNS, columnOf, whyNotMoved } from './moves.ts'
import { Artifacts, Decisions } from './records.tsx'
import { ownerOf, WorkBadge } from './status.tsx'
import { Tasks } from './tasks.tsx'

const words = t.board

function ItemActions({ item }: { item: WorkItem }): ReactNode {
  const { id, version } = item
  const [dialog, setDialog] = useState<'edit' | 'close'>()
  const move = useWrite('work.move')
  const targets = COLUMNS.filter((to) => to !== columnOf(item) && !whyNotMoved(item, to))
  const onClose = (): void => setDialog(undefined)
  return (
    <>
      <Button icon={Pencil} onClick={() => setDialog('edit')}>
        {words.edit}
      </Button>
      <Menu
        trigger={
          <Button>
            {words.moveTo} <ChevronDown />
          </Button>
        }
      >
        {targets.map((status) => (
          <MenuItem
            key={status}
            onClick={() => (status === 'closed' ? setDialog('close') : move.mutate({ id, version, status }))}
          >
            {words.moves[status]}
          </MenuItem>
        ))}
      </Menu>
      {dialog === 'edit' && <EditItemDialog item={item} onClose={onClose} />}
      {dialog === 'close' && <CloseDialog item={item} onClose={onClose} />}
    </>
  )
}

function Criteria({ criteria }: Pick<WorkItem, 'criteria'>): ReactNode {
  const numbered = criteria.map((criterion, place) => ({ ...criterion, place }))
  return (
    <Section title={words.criteria}>
      <ul className="flex flex-col gap-1.5">
        {numbered.map(({ place, text, verdict }) => (
          <li key={place} className="wrap-anywhere flex gap-2 [&>svg]:mt-0.5">
            {!verdict && <Circle className="text-soft" />}
            {verdict?.met && <CircleCheck role="img" aria-label={words.met} className="text-good" />}
            {verdict?.met === false && <CircleX role="img" aria-label={words.notMet} className="text-bad" />}
            <p>
              {text} {verdict?.note && <span className="block text-soft">{verdict.note}</span>}
            </p>
          </li>
        ))}
      </ul>
    </Section>
  )
}

function Details({ item }: { item: WorkItem }): ReactNode {
  const { principal, conversationId, workflow } = item.origin
  const values = Object.entries(item.values)
  const origin = conversationId && (
    <Link className="link" to={conversationPath(conversationId)}>
      {words.originLink}
    </Link>
  )
  return (
    <>
      <Section title={words.details}>
        <Facts
          rows={[
            [words.owner, ownerOf(item)],
            [words.madeBy, describePrincipal(principal)],
            [words.origin, origin],
            [words.workflow, workflow],
            [t.inspector.audience, audienceOf(item.audience)],
            [t.inspector.created, <Time key="created" at={item.createdAt} as="date" />],
            [words.closedAt, item.closedAt && <Time at={item.closedAt} as="date" />],
          ]}
        />
      </Section>
      {values.length > 0 && (
        <Section title={words.values}>
          <Facts rows={values.map(([key, { value }]) => [key, value])} />
        </Section>
      )}
    </>
  )
}

export function ItemPage(): ReactNode {
  const { id = '' } = useParams()
  const query = useRead('work.get', { id })
  const editable = useMay('work.update') && query.data?.closedAt === null
  return (
    <Page
      back="/board"
      title={query.data?.title ?? words.item}
      detail={query.data && <WorkBadge item={query.data} />}
      actions={query.data && editable && <ItemActions item={query.data} />}
    >
      <Loaded query={query}>
        {(item) => (
          <div className="grid grid-cols-1 gap-8 xl:grid-cols-[minmax(0,1fr)_16rem]">
            <div className="flex flex-col gap-6">
              {/* The header cuts a title short, and on a phone nearly always. */}
              <p
                className={clsx('wrap-anywhere font-semibold text-lg', item.title.length < 60 && 'md:hidden')}
              >
                {item.title}
              </p>
              {item.description && <Markdown text={item.description} />}
              {item.summary && (
                <Section title={words.summary}>
                  <Markdown text={item.summary} />
                </Section>
              )}
              {item.criteria.length > 0 && <Criteria criteria={item.criteria} />}
              <Tasks item={item} editable={editable} />
              <Decisions item={item} editable={editable} />
              <Artifacts item={item} editable={editable} />
            </div>
            <div className="flex flex-col gap-6">
              <Details item={item} />
              <History id={id} />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  )
}
