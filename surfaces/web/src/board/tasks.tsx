import type { Task, WorkItem } from '@turnkeep/contracts'
import { ListTree, Pencil, Plus } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { conversationPath } from '../inspector/paths.ts'
import { t } from '../text/index.ts'
import { Button, ButtonLink } from '../ui/button.tsx'
import { useFilters } from '../ui/filters.ts'
import { Markdown } from '../ui/markdown.tsx'
import { Card, Facts, Scroller, Section } from '../ui/page.tsx'
import { TaskGraph } from './graph.tsx'
import { isOpen, TaskBadge } from './status.tsx'
import { EditTaskDialog, type NewStatus, NewTaskDialog, TaskStatusDialog } from './task-dialogs.tsx'

const words = t.board

interface Props {
  item: WorkItem
  editable: boolean
}

/** What can be done to a task, and the words for each. A workflow's step cannot be finished by hand. */
function changesFor(task: Task, needs: Task[]): [NewStatus, string][] {
  const { status } = task
  const canStart = needs.every((need) => need.status === 'done')
  const waitsOnObstacle = needs.some((need) => ['failed', 'blocked', 'cancelled'].includes(need.status))
  const offers: [NewStatus, boolean][] = [
    ['done', !task.step && canStart && status !== 'running' && status !== 'done'],
    ['ready', status === 'failed' || status === 'cancelled' || (status === 'blocked' && !waitsOnObstacle)],
    ['blocked', isOpen(task) && status !== 'blocked'],
    ['cancelled', isOpen(task) || status === 'failed'],
  ]
  return offers
    .filter(([, isOffered]) => isOffered)
    .map(([to]) => [to, to === 'ready' && status === 'blocked' ? words.unblock : words.taskChanges[to]])
}

function TaskDetail({ item, task, editable }: Props & { task: Task }): ReactNode {
  const [editing, setEditing] = useState(false)
  const [change, setChange] = useState<[NewStatus, string]>()
  const needs = item.tasks.filter(({ key }) => task.dependsOn.includes(key))
  const changes = editable ? changesFor(task, needs) : []
  const mayEdit = editable && !task.step && task.status !== 'done' && task.status !== 'running'
  return (
    <Card role="group" aria-label={task.title} className="flex flex-col gap-3">
      <div className="flex items-center gap-2">
        <h3 className="wrap-anywhere font-semibold">{task.title}</h3>
        <TaskBadge status={task.status} />
      </div>
      {task.description && <Markdown text={task.description} />}
      <Facts
        rows={[
          [words.key, task.key],
          [words.doneBy, task.agent ?? words.byHand],
          [words.needs, needs.map(({ title }) => title).join(' · ')],
          [words.reason, task.reason],
          [words.runs, task.runs > 1 && task.runs],
        ]}
      />
      {task.output && (
        <Scroller label={words.output} className="max-h-80 rounded-md bg-sunken px-3 py-2">
          <Markdown text={task.output} />
        </Scroller>
      )}
      <div className="flex flex-wrap gap-2 empty:hidden">
        {task.run && (
          <ButtonLink small icon={ListTree} to={conversationPath(task.run.conversationId, task.run.turnId)}>
            {words.openRun}
          </ButtonLink>
        )}
        {mayEdit && (
          <Button small icon={Pencil} onClick={() => setEditing(true)}>
            {words.edit}
          </Button>
        )}
        {changes.map(([to, label]) => (
          <Button
            key={to}
            small
            variant={to === 'cancelled' ? 'danger' : 'plain'}
            onClick={() => setChange([to, label])}
          >
            {label}
          </Button>
        ))}
      </div>
      {editing && <EditTaskDialog item={item} task={task} onClose={() => setEditing(false)} />}
      {change && (
        <TaskStatusDialog
          item={item}
          task={task}
          status={change[0]}
          label={change[1]}
          onClose={() => setChange(undefined)}
        />
      )}
    </Card>
  )
}

/** The task that most needs a look. */
function firstShown({ tasks }: WorkItem): string | undefined {
  const pressing = ['failed', 'running', 'blocked', 'ready'].flatMap((status) =>
    tasks.filter((task) => task.status === status),
  )
  return (pressing[0] ?? tasks.at(-1))?.key
}

export function Tasks({ item, editable }: Props): ReactNode {
  const filters = useFilters()
  const [adding, setAdding] = useState(false)
  // Chosen once, so that what is being read or edited does not give way as the work goes on.
  const [initial] = useState(() => firstShown(item))
  const task = item.tasks.find(({ key }) => key === (filters.get('task') ?? initial)) ?? item.tasks[0]
  return (
    <Section
      title={words.tasks}
      actions={
        editable && (
          <Button small icon={Plus} onClick={() => setAdding(true)}>
            {words.addTask}
          </Button>
        )
      }
    >
      {task ? (
        <>
          <TaskGraph tasks={item.tasks} selected={task.key} onSelect={(key) => filters.set('task', key)} />
          <TaskDetail key={task.key} item={item} task={task} editable={editable} />
        </>
      ) : (
        <p className="text-soft">{words.noTasks}</p>
      )}
      {adding && <NewTaskDialog item={item} onClose={() => setAdding(false)} />}
    </Section>
  )
}
