/**
 * Forces the interleaving that only the attempt's number guards against: an attempt writes while a later attempt of its
 * turn is running. Left to chance this hardly happens, since a node that returns soon learns which turns it has lost.
 *
 * 1. The model holds a turn's call, and the turn's runtime loses its link to the database.
 * 2. Another runtime takes the turn over, and the model holds that call too.
 * 3. The model answers the first call. The first runtime begins to write that reply, into its dead link.
 * 4. The link comes back, and the write arrives before that runtime can hear anything.
 */
import type { ModelCall } from '../rig/model-server.ts'
import { until } from '../rig/until.ts'
import { rereadTranscript } from './clients.ts'
import { compose, lateReplyTo, openLine } from './observations.ts'
import type { Run } from './run.ts'

/** It takes 12 s, unless other faults keep the other nodes from it. */
const TAKEOVER_WITHIN_MS = 120_000
/** For the first runtime to begin its write, and then for the write to arrive. Neither shows from outside. */
const WRITE_MS = 1500

/** Needs a cluster with no fault under way. Resolves once the runtime has been cut off. */
export async function beginLateWrite(run: Run) {
  const { seen, nodes, world } = run
  const admin = run.admins.default
  const { mark, text } = compose(seen, 'chat', 'default')
  const line = openLine(seen, `takeover of ${mark}`, 'HTTP')
  const calls: ModelCall[] = []
  world.model.script(text, (call) => calls.push(call))

  // The only runtime that is sent the message's text is the one that runs its turn.
  const runtimes = nodes.filter(({ role }) => role === 'runtime')
  const owner = Promise.race(runtimes.map((node) => node.link.carries(text).then(() => node)))
  const { conversationId, turnId } = await admin.insist('POST /api/v1/messages', {
    thread: mark,
    id: mark,
    text,
  })
  Object.assign(line, { conversationId, accepted: [mark] })
  rereadTranscript(run, admin, line)
  await until('the model is asked', () => calls.length > 0)
  const attemptNow = async () => (await admin.insist(`GET /api/v1/turns/${turnId}`)).attempt
  // Read after the first call has come, so that call's attempt is no higher.
  const firstAttempt = await attemptNow()
  const node = await owner
  const endBlackHole = node.link.blackHole()

  async function writeLate() {
    const isTakenOver = async () => calls.length > 1 && (await attemptNow()) > firstAttempt
    await until('the turn is taken over', isTakenOver, TAKEOVER_WITHIN_MS)
    seen.answeredLate.push(mark)
    calls.shift().reply(lateReplyTo(mark))
    await run.pause(WRITE_MS)
    endBlackHole(true)
    await until(`${node.name} is back`, node.isReady)
    await run.pause(WRITE_MS)
    const reply = (call: ModelCall) => call.reply(`re: ${mark}.`)
    world.model.script(text, reply)
    calls.forEach(reply)
  }
  return { node, undone: writeLate() }
}
