/** A conversation's signals and tasks, and the board's messages that are on their way to it, as background work. */
import { NO_LINEAGE } from '@turnkeep/contracts'
import type { TaskRow } from '@turnkeep/db'
import {
  decodeEnvelope,
  endSignal,
  lockBoard,
  openTasksOfConversation,
  pendingJobs,
  pendingSignals,
} from '@turnkeep/db'
import type { HookRegistration } from '../../core/hooks.ts'
import { continueLater, EnvelopePayload, noteOf } from '../../core/intake/continuation.ts'
import type { Stopping, Work } from '../background/work.ts'
import { backgroundWorkFinding } from '../background/work.ts'
import type { Actor } from './actor.ts'
import { changeItem } from './change-item.ts'
import { isOpen } from './graph.ts'
import { closeItem } from './items.ts'
import { stopRun } from './runs.ts'

const keyOf = ({ itemId, key }: TaskRow): string => `task ${itemId} ${key}`

/** An item that has no open task left is closed as cancelled. The conversation gets no turn for this change of its own. */
async function cancelTasks(
  { conversation, by, config }: Stopping,
  chosen: readonly TaskRow[],
): Promise<void> {
  const { id: conversationId, workspaceId, audience, issuer, agent, surface } = conversation.row
  const from = { conversationId, agent, route: { surface } }
  const actor: Actor = { workspaceId, audience, issuer, authority: by, lineage: NO_LINEAGE, from }
  const keys = new Set(chosen.map(keyOf))
  for (const id of new Set(chosen.map(({ itemId }) => itemId))) {
    await changeItem(conversation, config, { id, workspaceId }, actor, async (locked) => {
      for (const task of locked.tasks.filter((each) => keys.has(keyOf(each)))) {
        await stopRun(locked, task, actor)
        await locked.setTask(
          task,
          { status: 'cancelled', reason: 'It was stopped from its conversation.' },
          actor,
        )
      }
      if (!locked.tasks.some(isOpen))
        await closeItem(locked, { version: locked.item.version, cancel: true }, actor)
    })
  }
}

export const findSignalsAndTasks: HookRegistration = backgroundWorkFinding.on(
  async ({ db, row, isForStop }) => {
    const { id: conversationId, workspaceId } = row
    if (isForStop) await lockBoard(db, workspaceId)
    const signals = await pendingSignals(db, { workspaceId, conversationId })
    const tasks = await openTasksOfConversation(db, row)
    const messages = await pendingJobs(db, workspaceId, continueLater.name, {
      conversation: { id: conversationId },
    })
    return {
      work: [
        ...signals.map(
          ({ id, note, at, maker }): Work => ({
            ...maker,
            kind: 'signal',
            key: id,
            targetId: id,
            description: note,
            dueAt: at,
          }),
        ),
        ...tasks.map(
          (task): Work => ({
            ...task.maker,
            kind: 'task',
            key: keyOf(task),
            targetId: task.itemId,
            description: task.title,
          }),
        ),
        ...messages.map(({ payload }): Work => {
          const stored = EnvelopePayload.parse(payload)
          const { source, authority, lineage = NO_LINEAGE } = decodeEnvelope(stored)
          const about =
            source.name === 'signal'
              ? ({ kind: 'signal', description: noteOf(stored) } as const)
              : ({ kind: 'turn', description: stored.content.text } as const)
          return { ...about, key: source.id ?? '', authority, lineage }
        }),
      ],
      async stop(stopping, isChosen) {
        // Signals go first, or cancelling the tasks could fire them.
        for (const signal of signals.filter(({ id }) => isChosen(id)))
          await endSignal(db, signal, 'cancelled')
        await cancelTasks(
          stopping,
          tasks.filter((task) => isChosen(keyOf(task))),
        )
      },
    }
  },
)
