/** An item's tasks, each to the right of those that it needs. */
import dagre from '@dagrejs/dagre'
import type { Task } from '@turnkeep/contracts'
import { clsx } from 'clsx'
import { type ReactNode, useEffect, useMemo, useRef } from 'react'
import { t } from '../text/index.ts'
import { Scroller } from '../ui/page.tsx'
import { TaskBadge } from './status.tsx'

const NODE = { width: 148, height: 78 }

interface Point {
  x: number
  y: number
}

/** Level at each point, so that it leaves and meets a task squarely. */
function curveThrough(points: Point[]): string {
  return points
    .map(({ x, y }, index) => {
      const last = points[index - 1]
      if (!last) return `M${x} ${y}`
      const middle = (last.x + x) / 2
      return `C${middle} ${last.y} ${middle} ${y} ${x} ${y}`
    })
    .join('')
}

function layOut(tasks: Task[]) {
  const graph = new dagre.graphlib.Graph()
  graph.setGraph({ rankdir: 'LR', nodesep: 12, ranksep: 32, marginx: 12, marginy: 12 })
  // The library keeps nodes in a plain object, where a key such as "constructor" is taken.
  const idOf = (key: string): string => `task ${key}`
  const links = tasks.flatMap(({ key, dependsOn }) => dependsOn.map((need) => ({ from: need, to: key })))
  for (const { key } of tasks) graph.setNode(idOf(key), { ...NODE })
  for (const { from, to } of links) graph.setEdge(idOf(from), idOf(to), {})
  dagre.layout(graph)

  const sideOf = (key: string, side: number): Point => {
    const { x, y } = graph.node(idOf(key))
    return { x: x + (side * NODE.width) / 2, y }
  }
  const { width, height } = graph.graph()
  return {
    size: { width, height },
    nodes: tasks.map((task) => ({ task, ...sideOf(task.key, -1) })),
    edges: links.map(({ from, to }) => {
      // Every other point lies in a column of tasks that the edge passes.
      const points: Point[] = graph.edge(idOf(from), idOf(to)).points
      const passed = points.slice(1, -1).filter((_, index) => index % 2 === 1)
      const around = passed.flatMap(({ x, y }) =>
        [-1, 1].map((side) => ({ x: x + (side * NODE.width) / 2, y })),
      )
      return { from, to, path: curveThrough([sideOf(from, 1), ...around, sideOf(to, -1)]) }
    }),
  }
}

export interface GraphProps {
  tasks: Task[]
  selected: string | undefined
  onSelect: (key: string) => void
}

export function TaskGraph({ tasks, selected, onSelect }: GraphProps): ReactNode {
  const { size, nodes, edges } = useMemo(() => layOut(tasks), [tasks])
  const frame = useRef<HTMLDivElement>(null)
  // A large graph opens at its chosen task. `scrollIntoView` would move the page as well.
  useEffect(() => {
    const chosen = frame.current?.querySelector<HTMLElement>('[aria-pressed=true]')
    if (!frame.current || !chosen) return
    const { clientWidth, clientHeight } = frame.current
    frame.current.scrollTo(
      chosen.offsetLeft - (clientWidth - NODE.width) / 2,
      chosen.offsetTop - (clientHeight - NODE.height) / 2,
    )
  }, [])
  return (
    <Scroller ref={frame} label={t.board.graph} className="max-h-112 rounded-lg border bg-sunken">
      <div className="relative mx-auto" style={size}>
        <svg aria-hidden="true" className="absolute inset-0 size-full fill-none">
          {edges.map(({ from, to, path }) => (
            <path
              key={`${from} ${to}`}
              d={path}
              strokeWidth={1.5}
              className={from === selected || to === selected ? 'stroke-accent' : 'stroke-soft/50'}
            />
          ))}
        </svg>
        {nodes.map(({ task, x, y }) => (
          <button
            key={task.key}
            type="button"
            aria-pressed={task.key === selected}
            onClick={() => onSelect(task.key)}
            style={{ ...NODE, left: x, top: y - NODE.height / 2 }}
            className={clsx(
              'absolute flex flex-col justify-between rounded-lg border bg-raised px-2.5 py-2 text-left text-xs',
              task.key === selected ? 'border-accent' : 'hover:border-edge',
            )}
          >
            <span className="wrap-anywhere line-clamp-2 font-medium">{task.title}</span>
            <span className="flex w-full items-center gap-1.5 text-soft">
              <TaskBadge status={task.status} />
              <span className="truncate">{task.agent ?? t.board.byHand}</span>
            </span>
          </button>
        ))}
      </div>
    </Scroller>
  )
}
