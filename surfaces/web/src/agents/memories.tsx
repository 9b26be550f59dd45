import { describePrincipal, MAX_MEMORY_CHARS, type Memory, principalId } from '@turnkeep/contracts'
import { Brain, Lock, Pencil, Plus, SearchX, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Link, useSearchParams } from 'react-router'
import { useList, useWrite } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { FormDialog } from '../ui/dialog.tsx'
import { Field, SearchBox, Textarea } from '../ui/fields.tsx'
import { Section } from '../ui/page.tsx'
import { Empty, Loaded, More } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { toast } from '../ui/toast.tsx'
import { Who } from './who.tsx'

const words = t.agents.memory

type Deed = { kind: 'add' } | { kind: 'correct' | 'forget'; memory: Memory }

interface DialogProps {
  agent: string
  onClose: () => void
}

function Write({ agent, memory, onClose }: DialogProps & { memory?: Memory }): ReactNode {
  const [text, setText] = useState(memory?.text ?? '')
  function onSuccess({ duplicate }: { duplicate: boolean }): void {
    if (duplicate) toast(words.duplicate)
    onClose()
  }
  const create = useWrite('memories.create', { inlineError: true, onSuccess })
  const correct = useWrite('memories.correct', { inlineError: true, onSuccess })
  return (
    <FormDialog
      title={memory ? words.correct : words.add}
      description={memory ? words.correctHint : words.addHint}
      submit={t.ui.save}
      write={memory ? correct : create}
      onSubmit={() =>
        memory ? correct.mutate({ agent, id: memory.id, text }) : create.mutate({ agent, text })
      }
      onClose={onClose}
    >
      <Field label={words.text}>
        <Textarea
          required
          rows={5}
          maxLength={MAX_MEMORY_CHARS}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </Field>
    </FormDialog>
  )
}

function Forget({ agent, memory, onClose }: DialogProps & { memory: Memory }): ReactNode {
  const write = useWrite('memories.forget', { inlineError: true, onSuccess: onClose })
  return (
    <FormDialog
      danger
      title={words.confirm}
      description={words.confirmHint}
      submit={words.forget}
      write={write}
      onSubmit={() => write.mutate({ agent, id: memory.id })}
      onClose={onClose}
    >
      <p className="wrap-anywhere line-clamp-6 whitespace-pre-wrap rounded-md bg-sunken px-3 py-2">
        {memory.text}
      </p>
    </FormDialog>
  )
}

function Audience({ audience, source: { principal } }: Memory): ReactNode {
  if (audience === 'workspace') return <Badge>{words.everywhere}</Badge>
  return (
    <Badge tone="info" title={audience} className="max-w-full">
      <Lock />
      <span className="truncate">
        {words.only(audience === principalId(principal) ? describePrincipal(principal) : audience)}
      </span>
    </Badge>
  )
}

function Entry({ memory, onDeed }: { memory: Memory; onDeed: (deed: Deed) => void }): ReactNode {
  const { kind, principal, conversationId } = memory.source
  return (
    <li className="flex items-start gap-1 px-3 py-2.5">
      <div className="flex min-w-0 flex-1 flex-col gap-1">
        <p className="wrap-anywhere whitespace-pre-wrap">{memory.text}</p>
        <p className="flex flex-wrap items-center gap-x-2.5 gap-y-1 text-soft text-xs">
          <Audience {...memory} />
          {conversationId ? (
            <Link to={`/conversations/${conversationId}`} className="link">
              {words.sources[kind]}
            </Link>
          ) : (
            <span>{words.sources[kind]}</span>
          )}
          <Who principal={principal} />
          <Time at={memory.createdAt} />
        </p>
      </div>
      <IconButton icon={Pencil} label={words.correct} onClick={() => onDeed({ kind: 'correct', memory })} />
      <IconButton icon={Trash2} label={words.forget} onClick={() => onDeed({ kind: 'forget', memory })} />
    </li>
  )
}

export function Memories({ agent }: { agent: string }): ReactNode {
  const [search, setSearch] = useSearchParams()
  const q = search.get('q') || undefined
  const memories = useList('memories.list', { agent, q, limit: 50 }, { keepPrevious: true })
  const [deed, setDeed] = useState<Deed>()
  const dialog = { agent, onClose: () => setDeed(undefined) }
  return (
    <Section title={t.agents.tabs.memory} hint={words.hint}>
      <div className="flex gap-2">
        <SearchBox
          label={words.search}
          initial={q}
          className="flex-1"
          onSearch={(text) => setSearch(text ? { q: text } : {}, { replace: true })}
        />
        <Button icon={Plus} onClick={() => setDeed({ kind: 'add' })}>
          {words.add}
        </Button>
      </div>
      <div className="rounded-lg border">
        <Loaded query={memories}>
          {(items) =>
            items.length > 0 ? (
              <ul className="divide-y">
                {items.map((memory) => (
                  <Entry key={memory.id} memory={memory} onDeed={setDeed} />
                ))}
              </ul>
            ) : q ? (
              <Empty icon={SearchX} title={t.agents.noMatch} hint={t.agents.noMatchHint} />
            ) : (
              <Empty icon={Brain} title={words.none} hint={words.noneHint} />
            )
          }
        </Loaded>
      </div>
      <More list={memories} />
      {deed?.kind === 'add' && <Write {...dialog} />}
      {deed?.kind === 'correct' && <Write {...dialog} memory={deed.memory} />}
      {deed?.kind === 'forget' && <Forget {...dialog} memory={deed.memory} />}
    </Section>
  )
}
