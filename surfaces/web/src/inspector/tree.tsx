import type { ConversationInTree } from '@turnkeep/contracts'
import { clsx } from 'clsx'
import { GitFork } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'react-router'
import { useRead } from '../api/hooks.ts'
import { t } from '../text/index.ts'
import { Empty, Loaded } from '../ui/states.tsx'
import { Time } from '../ui/time.tsx'
import { useConversation } from './conversation.tsx'
import { describeSpent, StatusBadge, titleOf } from './labels.tsx'
import { Pane } from './pane.tsx'
import { conversationPath } from './paths.ts'

const words = t.inspector

function Branch({
  node,
  all,
  current,
}: {
  node: ConversationInTree
  all: ConversationInTree[]
  current: string
}): ReactNode {
  const children = all.filter(({ parentId }) => parentId === node.id).reverse()
  return (
    <li className="mt-2">
      <Link
        to={conversationPath(node.id)}
        aria-current={node.id === current || undefined}
        className={clsx(
          'block rounded-lg border px-3 py-2 hover:bg-sunken',
          node.id === current && 'border-accent',
        )}
      >
        <span className="flex items-center justify-between gap-2">
          <span className="truncate font-medium">{titleOf(node)}</span>
          {node.status && <StatusBadge status={node.status} />}
        </span>
        <span className="text-soft text-xs">
          {node.agent} · <Time at={node.createdAt} as="clock" /> · {describeSpent(node.spent)}
        </span>
      </Link>
      {children.length > 0 && (
        <ul className="ml-3 border-l pl-3 sm:pl-5">
          {children.map((child) => (
            <Branch key={child.id} node={child} all={all} current={current} />
          ))}
        </ul>
      )}
    </li>
  )
}

function totalOf(all: ConversationInTree[]): string {
  const sum = (key: 'inputTokens' | 'outputTokens' | 'estimatedTokens' | 'cost'): number =>
    all.reduce((total, { spent }) => total + (spent[key] ?? 0), 0)
  const cost = all.some(({ spent }) => spent.cost !== null) ? sum('cost') : null
  return describeSpent({
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    estimatedTokens: sum('estimatedTokens'),
    cost,
  })
}

export function TreeView(): ReactNode {
  const { id } = useConversation()
  const query = useRead('conversations.tree', { id })
  return (
    <Pane label={words.tree}>
      <Loaded query={query}>
        {({ items, more }) => {
          if (items.length < 2)
            return <Empty icon={GitFork} title={words.noChildren} hint={words.noChildrenHint} />
          // A child whose parent is left out of the answer, or may not be seen, stands at the top.
          const ids = new Set<string | null>(items.map((node) => node.id))
          const tops = items.filter(({ parentId }) => !ids.has(parentId))
          return (
            <div>
              <p className="text-soft">{more ? words.treeCut : words.treeSpent(totalOf(items))}</p>
              <ul>
                {tops.map((node) => (
                  <Branch key={node.id} node={node} all={items} current={id} />
                ))}
              </ul>
            </div>
          )
        }}
      </Loaded>
    </Pane>
  )
}
