import type { Webhook } from '@turnkeep/contracts'
import { Plus, Webhook as WebhookIcon } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useList } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Button } from '../ui/button.tsx'
import { Page } from '../ui/page.tsx'
import { RowLink } from '../ui/row-link.tsx'
import { Empty } from '../ui/states.tsx'
import { type Column, PagedTable } from '../ui/table.tsx'
import { AutomationTabs, WEBHOOKS } from './links.tsx'
import { NewWebhookDialog, urlOf } from './webhook-dialogs.tsx'

const words = t.automation
const aside = { wideOnly: true, className: 'whitespace-nowrap text-soft' }

const COLUMNS: Column<Webhook>[] = [
  {
    header: words.webhook,
    className: 'w-full max-w-0',
    cell: (webhook) => (
      <>
        <RowLink to={`${WEBHOOKS}/${webhook.id}`} className="block truncate">
          {webhook.name}
        </RowLink>
        <p className="truncate text-soft text-xs">{urlOf(webhook)}</p>
      </>
    ),
  },
  { header: words.agent, ...aside, wideOnly: false, cell: ({ agent }) => agent },
  { header: words.verify, ...aside, cell: ({ verify }) => words.verifiers[verify] },
  { header: words.source, ...aside, cell: ({ source }) => words.sources[source] },
]

export function WebhookList(): ReactNode {
  const list = useList('webhooks.list', {})
  const [creating, setCreating] = useState(false)
  return (
    <Page
      title={words.title}
      toolbar={<AutomationTabs />}
      actions={
        useMay('webhooks.create') && (
          <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
            {words.newWebhook}
          </Button>
        )
      }
    >
      <PagedTable
        label={words.webhooks}
        columns={COLUMNS}
        list={list}
        keyOf={({ id }) => id}
        empty={<Empty icon={WebhookIcon} title={words.noWebhooks} hint={words.noWebhooksHint} />}
      />
      {creating && <NewWebhookDialog onClose={() => setCreating(false)} />}
    </Page>
  )
}
