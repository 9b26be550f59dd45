import { describe, expect, test } from 'vitest'
import { eventsAt, filesIn, inputWith, openableGate, untilEvents } from '../rig/chat-turns.ts'
import { BOT } from '../rig/slack-workspace.ts'
import { until } from '../rig/until.ts'
import { shows, untilQuiet, useSlack } from './rig.ts'

const AGENT = `<@${BOT.user}>`

describe('edits and deletions in Slack', () => {
  const { slack, rig } = useSlack({ drafts: false, messagesPerMinute: 1000 }, () => ({
    limits: { messageBytes: 2000 },
  }))
  let count = 0
  const wasAsked = (text: string) => JSON.stringify(rig.model.calls.map(({ raw }) => raw)).includes(text)

  /** A DM whose first turn is running, so that further messages wait until `finish`. */
  async function busyDm() {
    const [user, text] = [`U${++count}`, `busy ${count}`]
    const channel = `D${user}`
    const held = rig.model.hold(text)
    const running = await slack.say(text, { channel, user })
    const call = await held.next()
    return {
      channel,
      running,
      say: (text: string, fields: object = {}) => slack.say(text, { channel, user, ...fields }),
      write: (text: string) => slack.write(text, { channel, user }),
      /** Gives what was posted after the first turn's reply. */
      async finish() {
        call.reply('Done.')
        await untilQuiet(rig.api)
        return slack.shownIn(channel).filter((text) => text !== 'Done.')
      },
    }
  }

  /** Messages wait for as long as `work` takes. */
  async function whilePaused<T>(work: () => Promise<T>) {
    await rig.api.ok('POST', '/agents/helper/pause', { reason: 'A test.' })
    const result = await work()
    await rig.api.ok('POST', '/agents/helper/resume', {})
    await untilQuiet(rig.api)
    return result
  }
  const repliesIn = (message) => slack.shownIn(message).filter((text) => text.startsWith('re: '))

  function slowFile(name: string) {
    const { gate, open } = openableGate()
    slack.downloads[`/${name}`] = { type: 'text/plain', body: 'bytes', gate }
    const files = [{ id: 'F1', name, size: 5, mimetype: 'text/plain', url_private: `${slack.url}/${name}` }]
    return { files, open, fetches: () => slack.downloaded.filter((path) => path === `/${name}`).length }
  }

  test('an edit keeps its message’s place, a deletion takes its message out, and the transcript shows both', async () => {
    const dm = await busyDm()
    const [first, second] = [await dm.say('refund 500'), await dm.say('wrong chat'), await dm.say('thanks')]
    await slack.edit(first, 'refund 5')
    await slack.edit(first, 'refund 50')
    await slack.remove(second)
    expect(await dm.finish()).toEqual(['re: refund 50 + thanks'])

    const [, ...events] = await eventsAt(rig.api, dm.channel, /^message\.(user|withdrawn)/)
    expect(events.map(({ data }) => data)).toMatchObject([
      { text: 'refund 500' },
      { text: 'wrong chat' },
      { text: 'thanks' },
      { text: 'refund 5', replaces: events[0].seq },
      { text: 'refund 50', replaces: events[3].seq },
      { message: events[1].seq, reason: 'deleted' },
    ])
    const { messages } = await rig.api.ok('GET', `/turns/${events[0].turnId}/timeline`)
    expect(messages.map(({ dropped }) => dropped)).toEqual(['replaced', 'deleted', null, 'replaced', null])

    await dm.say('later')
    await untilQuiet(rig.api)
    const asked = rig.model.calls.at(-1)?.body.messages.filter(({ role }) => role === 'user')
    expect(asked?.slice(1).map(({ content }) => content)).toEqual(['refund 50', 'thanks', 'later'])
  })

  test('a turn whose only message is deleted never runs, and the next one does', async () => {
    const dm = await busyDm()
    await slack.remove(await dm.say('never mind'))
    expect(await eventsAt(rig.api, dm.channel, /^turn.cancelled/)).toHaveLength(1)
    await dm.say('this instead')
    expect(await dm.finish()).toEqual(['re: this instead'])
    expect(wasAsked('never mind')).toBe(false)
  })

  test('a message that a turn has taken in is left alone', async () => {
    const dm = await busyDm()
    await slack.edit(dm.running, 'too late')
    await slack.remove(dm.running)
    expect(await dm.finish()).toEqual([])
    expect(slack.shownIn(dm.channel)).toEqual(['Done.'])
    expect(await eventsAt(rig.api, dm.channel, /^message\.(user|withdrawn)/)).toHaveLength(1)
  })

  test('repeated and overtaken events change nothing, and nor does another person’s edit', async () => {
    const dm = await busyDm()
    const message = await dm.say('v1')
    const original = structuredClone(slack.eventOf(message))
    const [second, third] = [await slack.edit(message, 'v2'), await slack.edit(message, 'v3')]
    for (const event of [third, second, original]) await slack.repeat(event)
    await slack.edit(message, 'by another editor', {
      edited: { user: 'UEVE', ts: `${Date.now() / 1000 + 60}` },
    })
    await slack.edit(message, 'by another author', {
      user: 'UEVE',
      edited: { ts: `${Date.now() / 1000 + 70}` },
    })
    expect(await dm.finish()).toEqual(['re: v3'])
    expect(await eventsAt(rig.api, dm.channel, /^message.user/)).toHaveLength(4)
  })

  test('an edit or a deletion that arrives before its message still counts', async () => {
    const dm = await busyDm()
    const [edited, deleted] = [dm.write('early old'), dm.write('early gone')]
    const originals = [edited, deleted].map((message) => structuredClone(slack.eventOf(message)))
    await slack.edit(edited, 'early new')
    await slack.remove(deleted)
    for (const event of originals) await slack.repeat(event)
    expect(await dm.finish()).toEqual(['re: early new'])
  })

  test('an edit that is too large is refused in words', async () => {
    const dm = await busyDm()
    await slack.edit(await dm.say('short'), 'x'.repeat(3000))
    expect(await dm.finish()).toEqual([
      expect.stringMatching(/^That edit was not taken.*limit is 2000/),
      're: short',
    ])
  })

  test('a preview joins a message that waits, and never starts a turn', async () => {
    const dm = await busyDm()
    const preview = { from_url: 'https://example.com', title: 'Example', text: 'A page' }
    await slack.unfurl(await dm.say('see <https://example.com>'), preview)
    expect(await dm.finish()).toEqual([expect.stringMatching(/Preview of a link.*untrusted.*Example.*see /s)])
    const calls = rig.model.calls.length
    await slack.unfurl(dm.running, preview)
    await slack.unfurl(dm.write('never delivered'), preview)
    await untilQuiet(rig.api)
    expect(rig.model.calls).toHaveLength(calls)
  })

  test('an edit that adds the mention is answered once, and joins the thread only from then on', async () => {
    const parent = slack.write('a topic', { user: 'UBOB' })
    const message = await slack.say('forgot the name', { thread_ts: parent.ts })
    const remark = slack.write('a remark before the edit', { thread_ts: parent.ts })
    await slack.edit(message, `${AGENT} forgot the name`)
    await untilQuiet(rig.api)
    await slack.edit(message, `${AGENT} forgot the name!`)
    await slack.deliver(remark)
    await untilQuiet(rig.api)
    expect(slack.shownIn(parent)).toEqual([expect.stringMatching(/a topic.*forgot the name$/s)])
  })

  test('an edit that removes the mention withdraws the message and leaves the thread, until it is put back', async () => {
    const message = await whilePaused(async () => {
      const message = await slack.mention('for Bob')
      await slack.edit(message, 'for Bob')
      return message
    })
    await slack.say('Bob here', { thread_ts: message.ts, user: 'UBOB' })
    await untilQuiet(rig.api)
    expect(repliesIn(message)).toEqual([])
    expect(await eventsAt(rig.api, `C1/${message.ts}`, /withdrawn/)).toMatchObject([
      { data: { reason: 'unaddressed' } },
    ])
    await slack.edit(message, `${AGENT} for you after all`)
    await untilQuiet(rig.api)
    expect(repliesIn(message)).toEqual(['re: for you after all'])
  })

  test('in a joined thread a message needs no mention, and a deleted parent is a tombstone', async () => {
    const parent = await whilePaused(async () => {
      const parent = await slack.mention('the parent')
      await slack.edit(await slack.mention('a follow-up', { thread_ts: parent.ts }), 'a follow-up, edited')
      await slack.remove(parent)
      return parent
    })
    expect(repliesIn(parent)).toEqual(['re: a follow-up, edited'])
  })

  test('an edit keeps the thread and the files, and fetches none again', async () => {
    const [own, parents] = [slowFile('own.txt'), slowFile('parent.txt')]
    for (const { open } of [own, parents]) open()
    const parent = slack.write('the context', { files: parents.files })
    await whilePaused(async () => {
      const message = await slack.mention('first wording', { thread_ts: parent.ts, files: own.files })
      await untilEvents(rig.api, `C1/${parent.ts}`, /^message.user/, 1)
      await slack.edit(message, `${AGENT} second wording`)
    })
    const input = await inputWith(rig.model, 'second wording')
    expect(input).toContain('"the context" [Files: ["parent.txt"]]')
    expect(await filesIn(rig.api, input)).toEqual({ 'own.txt': 'bytes', 'parent.txt': 'bytes' })
    expect([own.fetches(), parents.fetches(), wasAsked('first wording')]).toEqual([1, 1, false])
  })

  test('an edit or a deletion counts while its message’s file is being fetched', async () => {
    const [one, two] = [slowFile('one.txt'), slowFile('two.txt')]
    const [edited, deleted] = await Promise.all([
      slack.mention('slow typo', { files: one.files }),
      slack.mention('slow mistake', { files: two.files }),
    ])
    await Promise.all([slack.edit(edited, `${AGENT} slow fixed`), slack.remove(deleted)])
    for (const { open } of [one, two]) open()
    await shows(slack, edited, expect.stringContaining('re: slow fixed'))
    await untilQuiet(rig.api)
    expect([wasAsked('slow typo'), wasAsked('slow mistake'), one.fetches()]).toEqual([false, false, 1])
  })

  test('when an edit races with the start of its turn, the model gets the version that the transcript says', async () => {
    const dms = await Promise.all(Array.from({ length: 12 }, busyDm))
    await Promise.all(
      dms.map(async (dm, index) => {
        const message = await dm.say('race old')
        const finishing = dm.finish()
        // Half of the edits set off only once the first turn has ended, and so meet the claim.
        if (index % 2) await until('it has ended', () => slack.shownIn(dm.channel).length > 0)
        await Promise.all([slack.edit(message, 'race new'), finishing])
      }),
    )
    await untilQuiet(rig.api)
    for (const { channel } of dms) {
      const last = (await eventsAt(rig.api, channel, /^message.user/)).at(-1)
      expect(slack.shownIn(channel)).toEqual(['Done.', `re: ${last.data.text}`])
    }
  })
})
