import { describePrincipal } from '@turnkeep/contracts'
import type { ReactNode } from 'react'
import { useList } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { wordFor } from '../text/language.ts'
import { Section } from '../ui/page.tsx'
import { Loaded, More } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'

export function History({ id }: { id: string }): ReactNode {
  const list = useList('work.history', { id, limit: 10 })
  return (
    <Section title={t.board.history}>
      <Loaded query={list}>
        {(changes) => (
          <ol className="flex flex-col gap-2.5 border-l pl-3 text-xs">
            {changes.map(({ seq, what, task, detail, by, at }) => (
              <li key={seq} className="wrap-anywhere text-soft">
                <p>
                  <span className="font-medium text-ink">{wordFor(t.board.changes, what)}</span> {task}
                </p>
                <p className="line-clamp-2" title={detail}>
                  {detail}
                </p>
                <p>
                  {by ? describePrincipal(by) : t.board.byBoard} · <Time at={at} />
                </p>
              </li>
            ))}
          </ol>
        )}
      </Loaded>
      <More list={list} />
    </Section>
  )
}
