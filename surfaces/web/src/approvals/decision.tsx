/** Deciding an approval, the same in the chat and in the inbox. */
import {
  type Approval,
  describePrincipal,
  type Principal,
  Role,
  reasonNotToDecide,
} from '@turnkeep/contracts'
import { type ReactNode, useState } from 'react'
import { useWrite } from '../api/hooks.ts'
import { useMe } from '../api/me.ts'
import { formatDuration } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Json } from '../ui/code.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { Field, Input } from '../ui/fields.tsx'
import { Key, useKeys } from '../ui/keys.tsx'
import { Section } from '../ui/page.tsx'
import { useNow } from '../ui/time.tsx'

export function TimeLeft({ until }: { until: string }): ReactNode {
  const ms = Date.parse(until) - useNow(1000)
  return (
    <time dateTime={until} className={`whitespace-nowrap tabular-nums ${ms < 300_000 ? 'text-warn' : ''}`}>
      {ms < 1000 ? t.approvals.expiring : t.approvals.left(formatDuration(ms - (ms % 1000)))}
    </time>
  )
}

export function describeVerdict(status: Approval['status'], by: Principal | null): string {
  const verdict = t.approvals.statuses[status]
  return by ? t.approvals.by(verdict, describePrincipal(by)) : verdict
}

export function describeApprovers({ approvers }: Approval): string {
  const names = approvers.map((name) => {
    const role = Role.safeParse(name).data
    return role ? t.ui.roles[role] : name
  })
  return names.join(', ')
}

/** Why the reader gets no buttons. The server decides. */
function objection(reader: Principal, approval: Approval): string | undefined {
  const bar = reasonNotToDecide(reader, approval)
  return bar && (bar === 'own' ? t.approvals.notOwn : t.approvals.forOthers(describeApprovers(approval)))
}

interface AskingProps {
  approval: Approval
  onClose: () => void
}

function Deny({ approval: { id, tool }, onClose }: AskingProps): ReactNode {
  const [reason, setReason] = useState('')
  const decide = useWrite('approvals.decide', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      danger
      title={t.approvals.denyTitle(tool)}
      submit={t.approvals.deny}
      write={decide}
      onClose={onClose}
      onSubmit={() => decide.mutate({ id, decision: 'deny', reason: reason.trim() || undefined })}
    >
      <Field label={t.approvals.reason} hint={t.approvals.reasonHint}>
        <Input maxLength={2000} value={reason} onChange={(event) => setReason(event.target.value)} />
      </Field>
    </FormDialog>
  )
}

function Once({ approval: { id, tool, input }, onClose }: AskingProps): ReactNode {
  const decide = useWrite('approvals.decide', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      title={t.approvals.onceTitle(tool)}
      submit={t.approvals.once}
      write={decide}
      onClose={onClose}
      onSubmit={() => decide.mutate({ id, decision: 'approve' })}
    >
      <Json value={input} label={t.approvals.arguments} whole />
    </FormDialog>
  )
}

function Always({ approval, onClose }: AskingProps): ReactNode {
  const { id, tool, agent, requester, input, alwaysInput } = approval
  const open = Object.keys(input).filter((name) => !Object.hasOwn(alwaysInput ?? {}, name))
  const decide = useWrite('approvals.decide', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      title={t.approvals.alwaysTitle(tool)}
      description={t.approvals.alwaysHint(describePrincipal(requester), agent)}
      submit={t.approvals.always}
      write={decide}
      onClose={onClose}
      onSubmit={() => decide.mutate({ id, decision: 'approve', always: true })}
    >
      <Section title={t.approvals.mustMatch}>
        <Json value={alwaysInput} label={t.approvals.mustMatch} />
      </Section>
      {open.length > 0 && (
        <p className="wrap-anywhere rounded-md bg-warn-wash px-3 py-2 text-warn">
          {t.approvals.mayDiffer(open.join(', '))}
        </p>
      )}
    </FormDialog>
  )
}

/** For a pending approval. `withKeys` is for a page that shows only one. */
export function Decision({ approval, withKeys }: { approval: Approval; withKeys?: boolean }): ReactNode {
  const why = objection(useMe().principal, approval)
  const [asking, setAsking] = useState<'once' | 'always' | 'deny'>()
  const decide = useWrite('approvals.decide')
  const once = (): void => decide.mutate({ id: approval.id, decision: 'approve' })
  const always = (): void => setAsking(approval.offersAlways ? 'always' : undefined)
  const deny = (): void => setAsking('deny')
  // A key only opens a dialog, as it may have been meant for another window.
  const keys = { a: () => setAsking('once'), 'shift+a': always, d: deny }
  useKeys(withKeys && !why && !asking && !decide.isPending ? keys : {})

  if (why) return <p className="wrap-anywhere text-soft">{why}</p>
  const Asking = asking && { once: Once, always: Always, deny: Deny }[asking]
  return (
    <div className="flex flex-wrap gap-2 max-sm:*:flex-1">
      {/* The second half of a double click may land on the approval that has moved into this place. */}
      <Button variant="primary" busy={decide.isPending} onClick={({ detail }) => detail < 2 && once()}>
        {t.approvals.once} {withKeys && <Key>A</Key>}
      </Button>
      {approval.offersAlways && (
        <Button disabled={decide.isPending} onClick={always}>
          {t.approvals.always} {withKeys && <Key>⇧A</Key>}
        </Button>
      )}
      <Button variant="danger" disabled={decide.isPending} onClick={deny}>
        {t.approvals.deny} {withKeys && <Key>D</Key>}
      </Button>
      {Asking && <Asking approval={approval} onClose={() => setAsking(undefined)} />}
    </div>
  )
}
