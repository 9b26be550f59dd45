/** The commands that show and stop what a conversation is doing: `/status`, `/stop` and `/new`. */
import { mayControl, rootIdOf } from '@turnkeep/contracts'
import type { Maker } from '@turnkeep/db'
import { findLastStartedTurn } from '@turnkeep/db'
import { ownsConversation } from '../../access/permissions.ts'
import { writeCheckpoint } from '../../core/transcript/checkpoints.ts'
import { describeWait } from '../../core/turns/transitions.ts'
import { cancelTurns } from '../background/turns.ts'
import type { Work } from '../background/work.ts'
import { idOf, listBackgroundWork, lockBackgroundWork, toBackgroundWork } from '../background/work.ts'
import type { Command, Invocation } from './command.ts'
import { countOf, NOT_YOURS } from './command.ts'

const MAX_LINES = 20

const NOUNS: Record<Work['kind'], string> = {
  child: 'delegated task',
  'follow-up': 'follow-up',
  handoff: 'handoff',
  signal: 'signal',
  task: 'board task',
  schedule: 'schedule',
  turn: 'waiting turn',
}

const inWords = new Intl.ListFormat('en-GB')

/** Such as "2 delegated tasks" and "1 signal". */
function countsOf(work: readonly Work[]): string[] {
  const kinds = [...new Set(work.map(({ kind }) => kind))]
  return kinds.map((kind) => countOf(work.filter((each) => each.kind === kind).length, NOUNS[kind]))
}

function lineOf(work: Work): string {
  const { id, kind, description, dueAt } = toBackgroundWork(work)
  const when = dueAt ? `, due ${dueAt.slice(0, 16).replace('T', ' ')} UTC` : ''
  return `- \`${id}\` ${NOUNS[kind]}${when}: ${JSON.stringify(description)}`
}

/** The work other than the first open turn, which every reply speaks of by itself. */
function besideLiveTurn({ open: [live] }: Invocation, work: readonly Work[]): Work[] {
  return work.filter(({ kind, targetId }) => kind !== 'turn' || targetId !== live?.id)
}

/** Paragraphs that list the background work as it is now, and say how to stop it. Empty if there is none. */
async function describeBackground(invocation: Invocation, heading: string): Promise<string> {
  const { db, row, listenersOf } = invocation.conversation
  const work = besideLiveTurn(invocation, await listBackgroundWork(listenersOf, db, row))
  if (work.length === 0) return ''
  const rest = work.length > MAX_LINES ? [`- and ${work.length - MAX_LINES} more`] : []
  const lines = [...work.slice(0, MAX_LINES).map(lineOf), ...rest].join('\n')
  return `\n\n${heading}: ${inWords.format(countsOf(work))}.\n${lines}\n\nStop one with \`/stop ID\`, or all with \`/stop all\`.`
}

const maySenderStop =
  ({ sender }: Invocation) =>
  ({ authority }: Maker): boolean =>
    mayControl(sender, authority.principal)

/**
 * A plain `/stop` is about what is happening now. It leaves what earlier messages set for later, such as a reminder. It
 * does the same whether it comes just before the reply or just after it.
 */
async function isCurrentWork({
  conversation: { db, row },
  open,
}: Invocation): Promise<(work: Work) => boolean> {
  const latest = open[0] ?? (await findLastStartedTurn(db, row))
  const rootId = latest && rootIdOf(latest)
  return ({ kind, lineage }) =>
    kind === 'child' || (kind !== 'schedule' && rootId !== undefined && lineage.root?.turnId === rootId)
}

async function stopOne(invocation: Invocation, id: string): Promise<string> {
  const { work, stop } = await lockBackgroundWork(invocation)
  const named = work.filter((each) => idOf(each) === id)
  if (named.length === 0)
    return `Nothing was stopped: \`${id}\` is not an id that \`/status\` lists. Send \`/stop\` alone to stop the current work, or \`/stop all\`.`
  if (!named.every(maySenderStop(invocation))) return NOT_YOURS
  await stop(named)
  return `Stopped ${inWords.format(countsOf(named))}.`
}

async function stopMany(invocation: Invocation): Promise<string> {
  const { work, stop } = await lockBackgroundWork(invocation)
  const named = invocation.argument === 'all' ? work : work.filter(await isCurrentWork(invocation))
  const live = invocation.open.slice(0, 1)
  const isAllowed = maySenderStop(invocation)
  const [chosen, stoppedTurns] = [named.filter(isAllowed), live.filter(isAllowed)]
  if (chosen.length + stoppedTurns.length === 0 && named.length + live.length > 0) return NOT_YOURS
  await stop(chosen)
  await cancelTurns(invocation, stoppedTurns)

  const counts = inWords.format(countsOf(besideLiveTurn(invocation, chosen)))
  const othersTurn =
    live.length > stoppedTurns.length ? ' The agent goes on with someone else’s message.' : ''
  const goingOn = await describeBackground(invocation, 'Still going on')
  if (stoppedTurns.length > 0) return `${counts ? `Stopped, along with ${counts}.` : 'Stopped.'}${goingOn}`
  if (counts) return `Stopped ${counts}.${othersTurn}${goingOn}`
  return goingOn ? `Nothing came of the last message that could be stopped.${goingOn}` : 'Nothing is running.'
}

export const stopCommand: Command = {
  summary: 'Cancel what the agent is doing. Messages that are waiting still run.',
  // Any word fits, so that whoever mistypes an id hears that nothing was stopped.
  argument: { pattern: /^[\w-]+$/, description: '"all", or an id that /status shows' },
  run: (invocation) =>
    invocation.argument === undefined || invocation.argument === 'all'
      ? stopMany(invocation)
      : stopOne(invocation, invocation.argument),
}

export const newCommand: Command = {
  summary: 'Cancel all but schedules, and start afresh. The transcript and the agent’s memory stay.',
  async run(invocation) {
    const { conversation, open, sender, turnId } = invocation
    if (!ownsConversation(sender, conversation.row)) return NOT_YOURS
    const { work, stop } = await lockBackgroundWork(invocation)
    const chosen = work.filter(({ kind }) => kind !== 'schedule')
    if (![...open, ...chosen].every(maySenderStop(invocation))) return NOT_YOURS
    await stop(chosen)
    await cancelTurns(invocation, open)
    await writeCheckpoint(conversation, turnId, {
      through: conversation.lastSeq(),
      reason: 'new',
      summary: '',
      pins: {},
    })
    const counts = [
      ...(open.length > 0 ? [countOf(open.length, 'turn')] : []),
      ...countsOf(chosen.filter(({ kind }) => kind !== 'turn')),
    ]
    const cancelled = counts.length > 0 ? ` That cancelled ${inWords.format(counts)}.` : ''
    return `Starting afresh.${cancelled}${await describeBackground(invocation, 'Still going on')}`
  },
}

export const statusCommand: Command = {
  summary: 'Say what the agent is doing, and list all that it has set going.',
  async run(invocation) {
    const { row } = invocation.conversation
    const [live, ...queuedTurns] = invocation.open
    const activity = live?.waitingFor
      ? `waiting, because ${describeWait(live.waitingFor)}`
      : live?.status === 'running'
        ? 'running'
        : 'about to start'
    const queued = queuedTurns.reduce((total, turn) => total + turn.pending.length, 0)
    const pins = Object.keys(row.pins).length
    const background = await describeBackground(invocation, 'In the background')
    return `${row.agent} is ${live ? activity : 'idle'}. It has ${countOf(queued, 'message')} queued and ${countOf(pins, 'pinned fact')}.${background}`
  },
}
