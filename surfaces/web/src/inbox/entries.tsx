/** All that needs a person, as the inbox lists it and the sidebar counts it. */
import type { UseInfiniteQueryResult } from '@tanstack/react-query'
import {
  type Alert,
  type Approval,
  describePrincipal,
  type Pairing,
  type Schedule,
  type ToolInput,
} from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useList } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { TimeLeft } from '../approvals/decision.tsx'
import { OutcomeBadge } from '../approvals/outcome.tsx'
import { t } from '../text/index.ts'
import { Time } from '../ui/time.tsx'

export interface Entry {
  /** Below `/inbox/`. */
  path: string
  title: string
  detail: string
  aside?: ReactNode
  /** Listed but not counted: someone meant it to be so. */
  isQuiet?: boolean
}

export interface Group {
  name: keyof typeof t.inbox.groups
  list: UseInfiniteQueryResult<unknown>
  entries: Entry[]
}

export const useAlerts = (): UseInfiniteQueryResult<Alert[]> => useList('alerts.list', {})

export const usePairings = (): UseInfiniteQueryResult<Pairing[]> =>
  useList('pairings.list', useMay('pairings.list') ? { status: 'pending' } : null)

export const nameOf = ({ name, workflow, prompt }: Schedule): string => name ?? workflow?.name ?? prompt

/** Enough of a call's arguments to tell it from its neighbours. */
const briefly = (input: ToolInput): string =>
  Object.values(input)
    .map((value) => (typeof value === 'string' ? value : JSON.stringify(value)))
    .join(', ')
    .slice(0, 200)

const approvalEntry = (approval: Approval): Entry => ({
  path: `approvals/${approval.id}`,
  title: approval.tool,
  detail: `${describePrincipal(approval.requester)} · ${briefly(approval.input)}`,
  aside:
    approval.status === 'pending' ? (
      <TimeLeft until={approval.expiresAt} />
    ) : approval.status === 'approved' ? (
      <OutcomeBadge status={approval.actionStatus} />
    ) : (
      t.approvals.statuses[approval.status]
    ),
})

function groupOf<Item>(
  name: Group['name'],
  list: UseInfiniteQueryResult<Item[]>,
  entryOf: (item: Item) => Entry | false,
): Group {
  return { name, list, entries: (list.data ?? []).flatMap((item) => entryOf(item) || []) }
}

export function useNeeds(): Group[] {
  const approvals = useList('approvals.list', { status: 'pending' })
  const actions = useList('actions.list', { status: 'unknown' })
  const schedules = useList('schedules.list', { status: 'paused' })
  const dead = useList('deliveries.list', { status: 'dead' })
  const [alerts, pairings] = [useAlerts(), usePairings()]
  const isPaused = (id: string) => schedules.data?.some((schedule) => schedule.id === id)
  const hasOwnGroup = ({ kind, target }: Alert) =>
    kind === 'action_unknown' || kind === 'dead_letter' || isPaused(target)

  return [
    groupOf('approvals', approvals, approvalEntry),
    groupOf('actions', actions, ({ id, tool, input, createdAt }) => ({
      path: `actions/${id}`,
      title: tool,
      detail: briefly(input),
      aside: <Time at={createdAt} />,
    })),
    // A dead letter stays one for good, so it is its alert that says whether it still needs someone.
    groupOf('deliveries', alerts, ({ kind, target, createdAt }) => {
      const delivery = dead.data?.find(({ id }) => id === target)
      return (
        kind === 'dead_letter' && {
          path: `deliveries/${target}`,
          title: delivery ? t.inbox.deliveryTo(delivery.surface) : t.inbox.alertKinds[kind],
          detail: delivery?.error ?? '',
          aside: <Time at={createdAt} />,
        }
      )
    }),
    groupOf('pairings', pairings, ({ id, name, user, surface, createdAt }) => ({
      path: `pairings/${id}`,
      title: name ? `${name} (${user})` : user,
      detail: surface,
      aside: <Time at={createdAt} />,
    })),
    groupOf('schedules', schedules, (schedule) => ({
      path: `schedules/${schedule.id}`,
      title: nameOf(schedule),
      detail: schedule.reason ?? schedule.agent,
      isQuiet: !alerts.data?.some(({ target }) => target === schedule.id),
    })),
    groupOf(
      'alerts',
      alerts,
      (alert) =>
        !hasOwnGroup(alert) && {
          path: `alerts/${alert.id}`,
          title: t.inbox.alertKinds[alert.kind],
          detail: alert.detail,
          aside: <Time at={alert.createdAt} />,
        },
    ),
  ]
}

export function useClosedApprovals(): Group {
  return groupOf('closed', useList('approvals.list', { closed: true, limit: 15 }), approvalEntry)
}
