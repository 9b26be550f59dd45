import type { Pairing } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useNavigate } from 'react-router'
import { useWrite } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { TimeLeft } from '../approvals/decision.tsx'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Facts } from '../ui/page.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { toast } from '../ui/toast.tsx'
import { Detail, ForOperators, Gone } from './detail.tsx'
import { usePairings } from './entries.tsx'

function View({ pairing: { id, surface, user, name, code, expiresAt } }: { pairing: Pairing }): ReactNode {
  const navigate = useNavigate()
  function onSuccess({ status }: Pairing): void {
    toast(t.inbox.pairingStatuses[status])
    void navigate('/inbox')
  }
  const confirm = useWrite('pairings.confirm', { onSuccess })
  const refuse = useWrite('pairings.refuse', { onSuccess })
  const buttons = (
    <ForOperators>
      <Button variant="primary" busy={confirm.isPending} onClick={() => confirm.mutate({ id })}>
        {t.inbox.confirm}
      </Button>
      <Button variant="danger" busy={refuse.isPending} onClick={() => refuse.mutate({ id })}>
        {t.inbox.refuse}
      </Button>
    </ForOperators>
  )
  return (
    <Detail title={name ?? user} hint={t.inbox.pairingHint} buttons={buttons}>
      <Facts
        rows={[
          [
            t.inbox.code,
            <code key="" className="font-semibold tracking-widest">
              {code}
            </code>,
          ],
          [t.inbox.user, user],
          [t.inbox.surface, surface],
          [t.inbox.timeLeft, <TimeLeft key="" until={expiresAt} />],
        ]}
      />
    </Detail>
  )
}

export function PairingDetail({ id }: { id: string }): ReactNode {
  const pairings = usePairings()
  if (!useMay('pairings.list')) return <Empty title={t.ui.forbidden} hint={t.inbox.forOperators} />
  return (
    <Loaded query={pairings}>
      {(all) => {
        const pairing = all.find((each) => each.id === id)
        return pairing ? <View pairing={pairing} /> : <Gone />
      }}
    </Loaded>
  )
}
