import { clsx } from 'clsx'
import { Inbox } from 'lucide-react'
import type { ComponentType, ReactNode } from 'react'
import { useParams } from 'react-router'
import { NotFound } from '../shell/not-found.tsx'
import { t } from '../text/index.ts'
import { Key } from '../ui/keys.tsx'
import { PageHeader } from '../ui/page.tsx'
import { Empty } from '../ui/states.tsx'
import { ActionDetail } from './action.tsx'
import { AlertDetail } from './alert.tsx'
import { ApprovalDetail } from './approval.tsx'
import { DeliveryDetail } from './delivery.tsx'
import { Back } from './detail.tsx'
import { InboxList } from './list.tsx'
import { PairingDetail } from './pairing.tsx'
import { ScheduleDetail } from './schedule.tsx'

const DETAILS = new Map<string, ComponentType<{ id: string }>>([
  ['approvals', ApprovalDetail],
  ['actions', ActionDetail],
  ['deliveries', DeliveryDetail],
  ['pairings', PairingDetail],
  ['schedules', ScheduleDetail],
  ['alerts', AlertDetail],
])

const KEYS: [string, string][] = [
  ['J / K', t.inbox.keys.move],
  ['A', t.approvals.once],
  ['⇧A', t.approvals.always],
  ['D', t.approvals.deny],
]

function NoneChosen(): ReactNode {
  return (
    <Empty icon={Inbox} title={t.inbox.choose}>
      <dl className="grid pointer-coarse:hidden grid-cols-[auto_auto] items-center gap-x-3 gap-y-1.5 text-left text-soft">
        {KEYS.map(([key, what]) => (
          <div key={key} className="contents">
            <dt className="flex justify-end">
              <span className="sr-only">{key}</span>
              <Key>{key}</Key>
            </dt>
            <dd>{what}</dd>
          </div>
        ))}
      </dl>
    </Empty>
  )
}

/** Nothing is ever chosen for the reader, so no key can decide an item that has only just come. */
export default function InboxPage(): ReactNode {
  const [kind = '', id = ''] = (useParams()['*'] ?? '').split('/')
  const Chosen = id ? DETAILS.get(kind) : undefined
  if (kind && !Chosen) return <NotFound />
  return (
    <div className="flex min-h-0 flex-1">
      <div className={clsx('flex w-full shrink-0 flex-col md:w-80 md:border-r', Chosen && 'max-md:hidden')}>
        <PageHeader title={t.inbox.title} />
        <InboxList />
      </div>
      <div className={clsx('flex min-w-0 flex-1 flex-col', !Chosen && 'max-md:hidden')}>
        <Back />
        {Chosen ? <Chosen key={id} id={id} /> : <NoneChosen />}
      </div>
    </div>
  )
}
