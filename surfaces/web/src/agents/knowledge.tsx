import type { AgentDetail, KnowledgeDocument } from '@turnkeep/contracts'
import { BookOpen, Plus, SearchX, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useSearchParams } from 'react-router'
import { useList, useRead } from '../api/hooks.ts'
import { useMay } from '../api/me.ts'
import { formatNumber } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Badge } from '../ui/badge.tsx'
import { Button, IconButton } from '../ui/button.tsx'
import { SearchBox } from '../ui/fields.tsx'
import { Section } from '../ui/page.tsx'
import { Empty, Loaded } from '../ui/states.tsx'
import { type Column, PagedTable } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'
import { AddDocument, type CollectionRef, RemoveDocument } from './document-dialogs.tsx'

const words = t.agents.knowledge

const TONES = { ready: 'good', embedding: 'info', failed: 'bad' } as const

function Documents({ collectionRef }: { collectionRef: CollectionRef }): ReactNode {
  const documents = useList('knowledge.list', { ...collectionRef, limit: 50 })
  const [removing, setRemoving] = useState<KnowledgeDocument>()
  const columns: Column<KnowledgeDocument>[] = [
    {
      header: words.name,
      className: 'w-1/2',
      cell: ({ name }) => <span className="wrap-anywhere font-medium">{name}</span>,
    },
    {
      header: words.state,
      cell: ({ state, error }) => (
        <>
          <Badge tone={TONES[state]}>{words.states[state]}</Badge>
          {error && <p className="wrap-anywhere text-soft">{error}</p>}
        </>
      ),
    },
    { header: words.passages, right: true, wideOnly: true, cell: ({ passages }) => formatNumber(passages) },
    { header: words.updated, wideOnly: true, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
  ]
  if (useMay('knowledge.remove')) {
    columns.push({
      header: t.agents.actions,
      right: true,
      cell: (document) => (
        <IconButton small icon={Trash2} label={words.remove} onClick={() => setRemoving(document)} />
      ),
    })
  }
  return (
    <>
      <PagedTable
        label={collectionRef.collection}
        columns={columns}
        list={documents}
        keyOf={({ id }) => id}
        empty={<Empty icon={BookOpen} title={words.none} hint={words.noneHint} />}
      />
      {removing && <RemoveDocument document={removing} onClose={() => setRemoving(undefined)} />}
    </>
  )
}

function Passages({ collectionRef, q }: { collectionRef: CollectionRef; q: string }): ReactNode {
  const found = useRead('knowledge.search', { ...collectionRef, q }, { keepPrevious: true })
  return (
    <div className="rounded-lg border">
      <Loaded query={found}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={SearchX} title={t.agents.noMatch} hint={t.agents.noMatchHint} />
          ) : (
            <ol className="divide-y">
              {items.map(({ id, document, text }) => (
                <li key={id} className="wrap-anywhere px-3 py-2.5">
                  <p className="font-medium">{document}</p>
                  <p className="whitespace-pre-wrap text-soft">{text}</p>
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
    </div>
  )
}

export function Knowledge({ agent: { name, workspace, knowledge } }: { agent: AgentDetail }): ReactNode {
  const [search, setSearch] = useSearchParams()
  const [adding, setAdding] = useState<CollectionRef>()
  const mayAdd = useMay('knowledge.add')
  const q = search.get('q') ?? ''
  if (knowledge.length === 0)
    return <Empty icon={BookOpen} title={words.unbound} hint={words.unboundHint(name)} />
  return (
    <>
      <SearchBox
        label={words.search}
        initial={q}
        onSearch={(text) => setSearch(text ? { q: text } : {}, { replace: true })}
      />
      {knowledge.map((collection) => {
        const collectionRef = { workspace, collection }
        const add = (
          <Button icon={Plus} onClick={() => setAdding(collectionRef)}>
            {words.add}
          </Button>
        )
        return (
          <Section key={collection} title={collection} actions={mayAdd && add}>
            {q ? (
              <Passages collectionRef={collectionRef} q={q} />
            ) : (
              <Documents collectionRef={collectionRef} />
            )}
          </Section>
        )
      })}
      {adding && <AddDocument collectionRef={adding} onClose={() => setAdding(undefined)} />}
    </>
  )
}
