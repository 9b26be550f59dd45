import { type Action, describePrincipal } from '@turnkeep/contracts'
import { type ReactNode, useState } from 'react'
import { useEvent } from '../api/event.ts'
import { useRead, useWrite } from '../api/hooks.ts'
import { OutcomeBadge } from '../approvals/outcome.tsx'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Code, Json } from '../ui/code.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { Field, Input } from '../ui/fields.tsx'
import { Facts, Section } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { ConversationLink, Detail, ForOperators } from './detail.tsx'

type Finding = 'succeeded' | 'failed'

function Resolve({ id, outcome, onClose }: { id: string; outcome: Finding; onClose: () => void }): ReactNode {
  const [note, setNote] = useState('')
  const resolve = useWrite('actions.resolve', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      title={t.inbox.resolve[outcome]}
      description={t.inbox.resolveHint}
      submit={t.inbox.resolveSubmit}
      write={resolve}
      onClose={onClose}
      onSubmit={() => resolve.mutate({ id, outcome, note })}
    >
      <Field label={t.inbox.note}>
        <Input maxLength={2000} value={note} onChange={(event) => setNote(event.target.value)} />
      </Field>
    </FormDialog>
  )
}

/** For an unknown action. */
export function Resolution({ id }: { id: string }): ReactNode {
  const [outcome, setOutcome] = useState<Finding>()
  return (
    <ForOperators>
      <Button onClick={() => setOutcome('succeeded')}>{t.inbox.resolve.succeeded}</Button>
      <Button onClick={() => setOutcome('failed')}>{t.inbox.resolve.failed}</Button>
      {outcome && <Resolve id={id} outcome={outcome} onClose={() => setOutcome(undefined)} />}
    </ForOperators>
  )
}

/** What really became of a call. */
export function Outcome({ action }: { action: Action }): ReactNode {
  const { status, resolution, conversationId, resultSeq, endedAt } = action
  const result = useEvent(conversationId, resolution ? null : resultSeq)
  return (
    <Section title={t.inbox.outcome}>
      <p className="flex flex-wrap items-center gap-2 text-soft">
        <OutcomeBadge status={status} />
        {resolution
          ? resolution.by
            ? t.inbox.resolvedBy(describePrincipal(resolution.by))
            : t.inbox.resolvedLate
          : endedAt && <Time at={endedAt} as="clock" />}
      </p>
      {resolution?.note && <p className="wrap-anywhere whitespace-pre-wrap">{resolution.note}</p>}
      {result?.type === 'tool.result' && <Code text={result.data.text} label={t.approvals.result} wrap />}
    </Section>
  )
}

export function ActionDetail({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useRead('actions.get', { id })}>
      {(action) => (
        <Detail
          title={action.tool}
          status={<OutcomeBadge status={action.status} />}
          hint={action.status === 'unknown' && t.inbox.unknownHint}
          buttons={action.status === 'unknown' && <Resolution id={id} />}
        >
          <Facts
            rows={[
              [t.inbox.when, <Time key="" at={action.startedAt ?? action.createdAt} as="date" />],
              [t.inbox.where, <ConversationLink key="" id={action.conversationId} />],
              [t.inbox.approvedBy, action.approver && describePrincipal(action.approver)],
              [t.inbox.actionId, action.id],
            ]}
          />
          <Section title={t.approvals.arguments}>
            <Json value={action.input} label={t.approvals.arguments} whole />
          </Section>
          <Outcome action={action} />
        </Detail>
      )}
    </Loaded>
  )
}
