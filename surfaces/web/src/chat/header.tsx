import type { Conversation } from '@turnkeep/contracts'
import { Archive, ArchiveRestore, Ellipsis, ListTree, PanelLeft, Pencil } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useNavigate } from 'react-router'
import { useEvent } from '../api/event.ts'
import { useWrite } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { IconButton } from '../ui/button.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { Drawer } from '../ui/drawer.tsx'
import { Field, Input } from '../ui/fields.tsx'
import { Menu, MenuItem } from '../ui/menu.tsx'
import { PageHeader } from '../ui/page.tsx'
import { ConversationList } from './list.tsx'

const TITLE_LENGTH = 100

function Rename({ id, title, onClose }: { id: string; title: string; onClose: () => void }): ReactNode {
  const [typed, setTyped] = useState(title)
  const update = useWrite('conversations.update', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      title={t.chat.rename}
      submit={t.ui.save}
      write={update}
      onClose={onClose}
      onSubmit={() => update.mutate({ id, title: typed.trim() || null })}
    >
      <Field label={t.chat.name}>
        <Input maxLength={TITLE_LENGTH} value={typed} onChange={(event) => setTyped(event.target.value)} />
      </Field>
    </FormDialog>
  )
}

function Options({ conversation, title }: { conversation: Conversation; title: string }): ReactNode {
  const { id, archived } = conversation
  const [isRenaming, setRenaming] = useState(false)
  const [mayUpdate, mayInspect] = [useMay('conversations.update'), useMay('turns.timeline')]
  const update = useWrite('conversations.update')
  const navigate = useNavigate()
  return (
    <>
      <Menu trigger={<IconButton icon={Ellipsis} label={t.chat.options} />}>
        <MenuItem icon={Pencil} disabled={!mayUpdate} onClick={() => setRenaming(true)}>
          {t.chat.rename}
        </MenuItem>
        <MenuItem
          icon={archived ? ArchiveRestore : Archive}
          disabled={!mayUpdate}
          onClick={() => update.mutate({ id, archived: !archived })}
        >
          {archived ? t.chat.restore : t.chat.archive}
        </MenuItem>
        {mayInspect && (
          <MenuItem icon={ListTree} onClick={() => navigate(`/conversations/${id}`)}>
            {t.chat.inspect}
          </MenuItem>
        )}
      </Menu>
      {isRenaming && <Rename id={id} title={title} onClose={() => setRenaming(false)} />}
    </>
  )
}

export function Header({ isNew, conversation }: { isNew: boolean; conversation?: Conversation }): ReactNode {
  const first = useEvent(conversation?.id, conversation?.title ? null : 1)
  const opening = first?.type === 'message.user' && first.data.text.slice(0, TITLE_LENGTH)
  const title = isNew ? t.chat.new : conversation?.title || opening || t.chat.title
  return (
    <PageHeader
      title={title}
      lead={
        <Drawer icon={PanelLeft} label={t.chat.conversations} className="-ml-2 md:hidden">
          {(close) => <ConversationList onNavigate={close} />}
        </Drawer>
      }
      detail={
        conversation && (
          <>
            <Badge>{conversation.agent}</Badge>
            {conversation.archived && <Badge tone="warn">{t.chat.archived}</Badge>}
          </>
        )
      }
      actions={conversation && <Options conversation={conversation} title={title} />}
    />
  )
}
