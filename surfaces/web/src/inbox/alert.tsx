import type { Alert } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { Link, useNavigate } from 'react-router'
import { useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Facts } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { Detail, ForOperators, Gone } from './detail.tsx'
import { useAlerts } from './entries.tsx'

/** The page that says more, where there is one. */
function pageOf({ kind, target }: Alert): string | undefined {
  if (kind.startsWith('action_')) return `/inbox/actions/${target}`
  if (kind.startsWith('schedule_')) return `/automation/schedules/${target}`
  if (kind === 'connection') return '/connections'
  if (kind === 'work_blocked') return `/board/${target}`
  if (kind === 'turn_limit') return `/conversations/${target}`
  if (kind === 'surface' || kind === 'tool_source') return '/overview/health'
  return kind === 'budget' ? '/overview' : undefined
}

export function Dismiss({ id }: { id: string }): ReactNode {
  const navigate = useNavigate()
  const close = useWrite('alerts.close', { onSuccess: () => void navigate('/inbox') })
  return (
    <Button busy={close.isPending} onClick={() => close.mutate({ id })}>
      {t.inbox.dismiss}
    </Button>
  )
}

function View({ alert }: { alert: Alert }): ReactNode {
  const page = pageOf(alert)
  const buttons = (
    <ForOperators>
      <Dismiss id={alert.id} />
    </ForOperators>
  )
  return (
    <Detail title={t.inbox.alertKinds[alert.kind]} hint={alert.detail} buttons={buttons}>
      <Facts
        rows={[
          [t.inbox.about, alert.target],
          [t.inbox.when, <Time key="" at={alert.createdAt} as="date" />],
        ]}
      />
      {page && (
        <Link to={page} className="link self-start">
          {t.inbox.lookInto}
        </Link>
      )}
    </Detail>
  )
}

export function AlertDetail({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useAlerts()}>
      {(all) => {
        const alert = all.find((each) => each.id === id)
        return alert ? <View alert={alert} /> : <Gone />
      }}
    </Loaded>
  )
}
