import type { Conversation } from '@turnkeep/contracts'
import { CornerLeftUp } from 'lucide-react'
import type { ReactNode } from 'react'
import { Outlet, useOutletContext, useParams } from 'react-router'
import { useRead } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { ButtonLink } from '../ui/button.tsx'
import { Page } from '../ui/page.tsx'
import { Loaded } from '../ui/states.tsx'
import { Tabs } from '../ui/tabs.tsx'
import { audienceOf, surfaceOf, titleOf } from './labels.tsx'
import { conversationPath } from './paths.ts'

const words = t.inspector

/** For the views below `ConversationPage`. */
export const useConversation = (): Conversation => useOutletContext<Conversation>()

export function ConversationPage(): ReactNode {
  const { id = '' } = useParams()
  const query = useRead('conversations.get', { id })
  const first = useRead('conversations.events', { id, limit: 1 }, { once: true }).data?.items[0]
  const opening = first?.type === 'message.user' ? first.data.text.slice(0, 200) : null
  const conversation = query.data
  const path = conversationPath(id)
  const tabs = [
    { to: `${path}/turns`, label: words.turns },
    { to: `${path}/transcript`, label: words.transcript },
    { to: `${path}/state`, label: words.state },
    { to: `${path}/children`, label: words.tree },
  ]
  return (
    <Page
      fill
      back="/conversations"
      title={conversation ? titleOf({ ...conversation, opening }) : words.conversation}
      detail={conversation?.archived && <Badge>{words.archived}</Badge>}
      actions={
        conversation?.parentId && (
          <ButtonLink small icon={CornerLeftUp} to={conversationPath(conversation.parentId)}>
            {words.parent}
          </ButtonLink>
        )
      }
      toolbar={
        conversation && (
          <>
            <Tabs label={words.views} tabs={tabs} />
            <p className="ml-auto truncate text-soft max-sm:hidden">
              {conversation.agent} · {surfaceOf(conversation.surface)} · {audienceOf(conversation.audience)}
            </p>
          </>
        )
      }
    >
      <Loaded query={query}>{(loaded) => <Outlet key={id} context={loaded} />}</Loaded>
    </Page>
  )
}
