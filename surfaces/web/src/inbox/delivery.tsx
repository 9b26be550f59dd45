import type { ReactNode } from 'react'
import { useRead, useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Button } from '../ui/button.tsx'
import { Facts } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { Dismiss } from './alert.tsx'
import { ConversationLink, Detail, ForOperators } from './detail.tsx'
import { useAlerts } from './entries.tsx'

const TONES = { pending: 'info', delivered: 'good', dead: 'bad' } as const

export function DeliveryDetail({ id }: { id: string }): ReactNode {
  const alert = useAlerts().data?.find(({ target }) => target === id)
  const retry = useWrite('deliveries.retry')
  const buttons = (
    <ForOperators>
      <Button variant="primary" busy={retry.isPending} onClick={() => retry.mutate({ id })}>
        {t.inbox.resend}
      </Button>
      {alert && <Dismiss id={alert.id} />}
    </ForOperators>
  )
  return (
    <Loaded query={useRead('deliveries.get', { id })}>
      {({ surface, status, address, conversationId, createdAt, receipts, parts, failures, error }) => (
        <Detail
          title={t.inbox.deliveryTo(surface)}
          status={<Badge tone={TONES[status]}>{t.inbox.deliveryStatuses[status]}</Badge>}
          hint={status === 'dead' && t.inbox.deadHint}
          buttons={status === 'dead' && buttons}
        >
          <Facts
            rows={[
              [t.inbox.lastError, error],
              [t.inbox.address, address],
              [t.inbox.where, conversationId && <ConversationLink id={conversationId} />],
              [t.inbox.when, <Time key="" at={createdAt} as="date" />],
              [t.inbox.parts, parts !== null && `${receipts.length} / ${parts}`],
              [t.inbox.failures, failures || null],
            ]}
          />
        </Detail>
      )}
    </Loaded>
  )
}
