import type { Arrival, Webhook } from '@turnkeep/contracts'
import { KeyRound, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useParams } from 'react-router'
import { useList, useRead } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { formatBytes } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { CopyButton } from '../ui/copy.tsx'
import { Facts, Page, Section } from '../ui/page.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { type Column, PagedTable } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'
import { OutcomeLink, WEBHOOKS } from './links.tsx'
import { RemoveDialog, RotateDialog, urlOf } from './webhook-dialogs.tsx'

const words = t.automation

const COLUMNS: Column<Arrival>[] = [
  { header: words.received, cell: ({ createdAt }) => <Time at={createdAt} as="clock" /> },
  {
    header: words.status,
    cell: ({ status }) => (
      <Badge tone={status === 'accepted' ? 'good' : 'neutral'}>{words.arrivals[status]}</Badge>
    ),
  },
  {
    header: words.deliveryId,
    wideOnly: true,
    className: 'w-full max-w-0 truncate text-soft',
    cell: ({ deliveryId }) => deliveryId,
  },
  {
    header: words.repeated,
    right: true,
    wideOnly: true,
    className: 'text-soft',
    cell: ({ repeats }) => repeats || '',
  },
  { header: words.outcome, right: true, cell: (arrival) => <OutcomeLink of={arrival} /> },
]

function Arrivals({ id }: { id: string }): ReactNode {
  const list = useList('webhooks.arrivals', { id, limit: 25 })
  const empty = <Empty title={words.noArrivals} hint={words.noArrivalsHint} />
  return (
    <Section title={words.recentArrivals}>
      <PagedTable
        label={words.recentArrivals}
        columns={COLUMNS}
        list={list}
        keyOf={(row) => row.deliveryId}
        empty={empty}
      />
    </Section>
  )
}

const verbatim = (text: string | undefined): ReactNode =>
  text && <code className="whitespace-pre-wrap text-xs">{text}</code>

function linesOf(settings: object = {}): string {
  return Object.entries(settings)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
    .join('\n')
}

function Settings({ webhook }: { webhook: Webhook }): ReactNode {
  const { deliver, workflow, tools } = webhook
  const url = (
    <span className="flex items-center gap-1">
      {verbatim(urlOf(webhook))} <CopyButton text={urlOf(webhook)} className="-my-1" />
    </span>
  )
  return (
    <Section title={words.settings} hint={webhook.source === 'config' ? words.fromConfig : undefined}>
      <Facts
        rows={[
          [words.url, url],
          [words.verify, words.verifiers[webhook.verify]],
          [words.agent, webhook.agent],
          [words.runsAs, webhook.service ?? webhook.name],
          [words.filter, verbatim(linesOf(webhook.filter))],
          [words.prompt, verbatim(webhook.prompt)],
          [words.thread, verbatim(webhook.thread)],
          [words.workflow, workflow],
          [words.inputs, verbatim(linesOf(webhook.inputs))],
          [
            words.deliver,
            !workflow && (deliver ? `${deliver.surface} ${deliver.address ?? ''}` : words.transcriptOnly),
          ],
          [words.tools, tools && (tools.join(', ') || words.noTools)],
          [words.limits, words.limitsOf(formatBytes(webhook.maxBytes), webhook.requestsPerMinute)],
        ]}
      />
    </Section>
  )
}

function WebhookActions({ id }: { id: string }): ReactNode {
  const [dialog, setDialog] = useState<'rotate' | 'remove'>()
  const onClose = (): void => setDialog(undefined)
  return (
    <>
      <Button icon={KeyRound} onClick={() => setDialog('rotate')}>
        {words.rotate}
      </Button>
      <IconButton icon={Trash2} label={words.remove} onClick={() => setDialog('remove')} />
      {dialog === 'rotate' && <RotateDialog id={id} onClose={onClose} />}
      {dialog === 'remove' && <RemoveDialog id={id} onClose={onClose} />}
    </>
  )
}

export function WebhookPage(): ReactNode {
  const { id = '' } = useParams()
  const query = useRead('webhooks.get', { id })
  const mayChange = useMay('webhooks.rotate') && query.data?.source === 'api'
  return (
    <Page
      back={WEBHOOKS}
      title={query.data?.name ?? words.webhook}
      actions={mayChange && <WebhookActions id={id} />}
    >
      <Loaded query={query}>
        {(webhook) => (
          <>
            <Settings webhook={webhook} />
            <Arrivals id={id} />
          </>
        )}
      </Loaded>
    </Page>
  )
}
