/** A conversation's children, and the results, follow-ups and handoffs that are on their way to it, as background work. */
import type { ConversationRow, Sql, TurnRow } from '@turnkeep/db'
import { findTurn, openChildTurns, outlineTurns, pendingJobs } from '@turnkeep/db'
import type { HookRegistration } from '../../core/hooks.ts'
import { inheritedFrom, noteOf } from '../../core/intake/continuation.ts'
import { findStopAbove, stopTurn } from '../../core/turns/stops.ts'
import type { Work } from '../background/work.ts'
import { backgroundWorkFinding } from '../background/work.ts'
import { ContinuationPayload, startContinuation, whyNotContinued } from './continuations.ts'
import { Outcome, reportToParent } from './outcomes.ts'

const RESULT_ON_ITS_WAY = 'It has ended, and its result is on its way.'

async function findOpenChildren(db: Sql, row: ConversationRow): Promise<(Work & { turn: TurnRow })[]> {
  const turns = await openChildTurns(db, row)
  const outlines = await outlineTurns(
    db,
    row.workspaceId,
    turns.map(({ id }) => id),
  )
  const children = []
  for (const turn of turns) {
    const { id, origin, authority, lineage } = turn
    if (origin.kind !== 'delegation' || (await findStopAbove(db, turn))) continue
    const description = outlines.find((outline) => outline.id === id)?.opening ?? ''
    children.push({
      kind: 'child',
      key: origin.actionId,
      targetId: id,
      idForModel: turn.conversationId,
      description,
      authority,
      lineage,
      turn,
    } as const)
  }
  return children
}

type Arriving = Omit<Work, 'authority' | 'lineage'> & { fromTurnId: string }

async function findArriving(
  db: Sql,
  { id: conversationId, workspaceId }: ConversationRow,
): Promise<Arriving[]> {
  // In this order, since a result becomes a continuation.
  const results = await pendingJobs(db, workspaceId, reportToParent.name, {
    parent: { conversationId },
    waits: false,
  })
  const continuations = await pendingJobs(db, workspaceId, startContinuation.name, {
    turn: { conversationId },
  })
  return [
    ...results.map(({ payload }): Arriving => {
      const { parent, actionId } = Outcome.parse(payload)
      return { kind: 'child', key: actionId, description: RESULT_ON_ITS_WAY, fromTurnId: parent.turnId }
    }),
    ...continuations.map(({ payload, dueAt }): Arriving => {
      const { turn, envelope } = ContinuationPayload.parse(payload)
      const { name, id: key = '' } = envelope.source
      const common = { key, fromTurnId: turn.id, description: noteOf(envelope) }
      if (name === 'follow-up') return { ...common, kind: name, dueAt }
      return name === 'handoff'
        ? { ...common, kind: name }
        : { ...common, kind: 'child', description: RESULT_ON_ITS_WAY }
    }),
  ]
}

export const findChildrenAndContinuations: HookRegistration = backgroundWorkFinding.on(
  async ({ db, row }) => {
    const children = await findOpenChildren(db, row)
    const work: Work[] = [...children]
    for (const { fromTurnId, ...arriving } of await findArriving(db, row)) {
      const turn = await findTurn(db, { workspaceId: row.workspaceId }, fromTurnId)
      if (turn && !whyNotContinued(row, turn)) work.push({ ...arriving, ...inheritedFrom(turn, row) })
    }
    return {
      work,
      async stop({ conversation, by }, isChosen) {
        for (const { turn } of children.filter(({ key }) => isChosen(key))) {
          const { id, conversationId, workspaceId } = turn
          await stopTurn(conversation, workspaceId, {
            id,
            conversationId,
            reason: 'requested',
            by: by.principal,
          })
        }
      },
    }
  },
)
