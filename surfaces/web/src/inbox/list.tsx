import {
  CalendarOff,
  CircleCheck,
  CircleHelp,
  History,
  type LucideIcon,
  MailX,
  ShieldAlert,
  TriangleAlert,
  UserPlus,
} from 'lucide-react'
import { type ReactNode, useRef } from 'react'
import { NavLink, useNavigate, useParams } from 'react-router'
import { t } from '../text/index.ts'
import { useKeys } from '../ui/keys.tsx'
import { Scroller } from '../ui/page.tsx'
import { Empty, Failure, Loading, More } from '../ui/states.tsx'
import { type Group, useClosedApprovals, useNeeds } from './entries.tsx'

const ICONS: Record<Group['name'], LucideIcon> = {
  approvals: ShieldAlert,
  actions: CircleHelp,
  deliveries: MailX,
  pairings: UserPlus,
  schedules: CalendarOff,
  alerts: TriangleAlert,
  closed: History,
}

function GroupView({ group: { name, list, entries } }: { group: Group }): ReactNode {
  if (entries.length === 0 && !list.hasNextPage) return null
  const Icon = ICONS[name]
  return (
    <section aria-label={t.inbox.groups[name]} className="px-2 pb-1">
      <h2 className="flex h-8 items-center gap-1.5 px-2 font-medium text-soft text-xs">
        <Icon className="size-3.5" /> {t.inbox.groups[name]}
      </h2>
      {entries.map(({ path, title, detail, aside }) => (
        <NavLink
          key={path}
          to={`/inbox/${path}`}
          data-path={path}
          className="block rounded-md py-1.5 pr-2 pl-7 -outline-offset-2 hover:bg-sunken aria-[current]:bg-hover"
        >
          <span className="flex items-center gap-2">
            <span className="mr-auto truncate font-medium">{title}</span>
            <span className="flex shrink-0 text-soft text-xs">{aside}</span>
          </span>
          <span className="block truncate text-soft text-xs">{detail}</span>
        </NavLink>
      ))}
      <More list={list} />
    </section>
  )
}

export function InboxList(): ReactNode {
  const [needs, closed] = [useNeeds(), useClosedApprovals()]
  const [navigate, current] = [useNavigate(), useParams()['*']]
  const frame = useRef<HTMLDivElement>(null)

  // What was just decided has left its place. The next item is the one that now stands there.
  const paths = [...needs, closed].flatMap(({ entries }) => entries.map(({ path }) => path))
  const isNeed = needs.some(({ entries }) => entries.some(({ path }) => path === current))
  const left = useRef<{ path: string | undefined; index: number }>(undefined)
  const index = paths.indexOf(current ?? '')
  if (isNeed || left.current?.path !== current) left.current = isNeed ? { path: current, index } : undefined

  function move(by: 1 | -1): void {
    const from = !isNeed && left.current ? left.current.index - (by === 1 ? 1 : 0) : index
    const path = paths[Math.max(from + by, 0)]
    if (path === undefined) return
    void navigate(`/inbox/${path}`)
    frame.current?.querySelector<HTMLElement>(`[data-path="${path}"]`)?.focus()
  }
  useKeys({ j: () => move(1), k: () => move(-1), escape: () => void navigate('/inbox') })

  const failed = [...needs, closed].find(({ list }) => list.error)?.list
  const isLoading = needs.some(({ list }) => list.isLoading)
  const isEmpty = !failed && needs.every(({ entries }) => entries.length === 0)
  return (
    <Scroller ref={frame} label={t.inbox.title} className="flex min-h-0 flex-1 flex-col py-1">
      {failed && <Failure error={failed.error} retry={failed.refetch} />}
      {isEmpty &&
        (isLoading ? (
          <Loading />
        ) : (
          <Empty icon={CircleCheck} title={t.inbox.empty} hint={t.inbox.emptyHint} />
        ))}
      {[...needs, closed].map((group) => (
        <GroupView key={group.name} group={group} />
      ))}
    </Scroller>
  )
}
