import { type AuditEntry, exactJson } from '@turnkeep/contracts'
import { ScrollText } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { useSearchParams } from 'react-router'
import { Who } from '../agents/who.tsx'
import { useList } from '../api/hooks.ts'
import { formatExactTime } from '../text/format.ts'
import { t } from '../text/index.ts'
import { Json } from '../ui/code.tsx'
import { Dialog } from '../ui/dialog.tsx'
import { Select } from '../ui/fields.tsx'
import { Facts, Section } from '../ui/page.tsx'
import { Empty } from '../ui/states.tsx'
import { type Column, PagedTable } from '../ui/table.tsx'
import { Time } from '../ui/time.tsx'

const words = t.overview.audit

function summaryOf({ target, detail }: AuditEntry): string {
  const facts = Object.entries(detail).flatMap(([key, value]) =>
    value === '' ? [] : `${key}=${exactJson(value)}`,
  )
  return [target.replace(/(?<=[0-9a-f]{8})(-[0-9a-f]{4}){4}[0-9a-f]{8}/, ''), ...facts].join(' ')
}

function Entry({ entry, onClose }: { entry: AuditEntry; onClose: () => void }): ReactNode {
  const { what, at, actor, target, workspace, detail } = entry
  return (
    <Dialog title={what} onClose={onClose}>
      <Facts
        rows={[
          [words.when, formatExactTime(at)],
          [words.who, <Who key="who" principal={actor} />],
          [t.overview.tokens.role, t.ui.roles[actor.role]],
          [words.target, target],
          [t.agents.settings.workspace, workspace],
        ]}
      />
      <Json label={words.detail} value={detail} />
    </Dialog>
  )
}

export function Audit(): ReactNode {
  const [search, setSearch] = useSearchParams()
  const kind = Object.keys(words.kinds).find((each) => each === search.get('kind'))
  const entries = useList('audit.list', { what: kind && `${kind}.`, limit: 50 }, { keepPrevious: true })
  const [open, setOpen] = useState<AuditEntry>()
  const columns: Column<AuditEntry>[] = [
    { header: words.when, className: 'w-px text-soft', cell: ({ at }) => <Time at={at} /> },
    { header: words.who, className: 'min-w-24', cell: ({ actor }) => <Who principal={actor} /> },
    {
      header: words.what,
      cell: (entry) => (
        <button
          type="button"
          className="font-medium font-mono text-xs after:absolute after:inset-0"
          onClick={() => setOpen(entry)}
        >
          {entry.what}
        </button>
      ),
    },
    {
      header: words.detail,
      wideOnly: true,
      className: 'w-1/2',
      cell: (entry) => <code className="line-clamp-1 break-all text-soft text-xs">{summaryOf(entry)}</code>,
    },
  ]
  const filter = (
    <Select
      aria-label={words.kind}
      value={kind ?? ''}
      onChange={({ target }) => setSearch(target.value ? { kind: target.value } : {})}
    >
      <option value="">{words.everything}</option>
      {Object.entries(words.kinds).map(([each, label]) => (
        <option key={each} value={each}>
          {label}
        </option>
      ))}
    </Select>
  )
  return (
    <Section title={t.overview.tabs.audit} hint={words.hint} actions={filter}>
      <PagedTable
        label={t.overview.tabs.audit}
        columns={columns}
        list={entries}
        keyOf={({ id }) => id}
        empty={<Empty icon={ScrollText} title={words.none} hint={words.noneHint} />}
      />
      {open && <Entry entry={open} onClose={() => setOpen(undefined)} />}
    </Section>
  )
}
