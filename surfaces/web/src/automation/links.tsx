import type { Arrival } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { Link } from 'react-router'
import { conversationPath } from '../inspector/paths.ts'
import { t } from '../text/index.ts'
import { Tabs } from '../ui/tabs.tsx'

const words = t.automation

export const SCHEDULES = '/automation/schedules'
export const WEBHOOKS = '/automation/webhooks'

export function AutomationTabs(): ReactNode {
  const tabs = [
    { to: SCHEDULES, label: words.schedules },
    { to: WEBHOOKS, label: words.webhooks },
  ]
  return <Tabs label={words.title} tabs={tabs} />
}

/** To what a schedule's run or a webhook's arrival started. */
export function OutcomeLink({
  of,
}: {
  of: Pick<Arrival, 'conversationId' | 'turnId' | 'itemId'>
}): ReactNode {
  const { conversationId, turnId, itemId } = of
  const to = itemId ? `/board/${itemId}` : conversationId && conversationPath(conversationId, turnId)
  return (
    to && (
      <Link to={to} className="link whitespace-nowrap">
        {itemId ? words.openItem : words.openConversation}
      </Link>
    )
  )
}
