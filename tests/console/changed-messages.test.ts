import { afterAll, expect, test } from 'vitest'
import { eventually, expectAccessible, inBrowser, openConsole, seen, useServer } from '../rig/browser.ts'
import { conversationAt } from '../rig/chat-turns.ts'
import { StrictSlack } from '../rig/strict-slack.ts'
import { untilHealth } from '../slack/rig.ts'
import { chatOn } from './chat-page.ts'

const slack = await new StrictSlack().start()
afterAll(slack.close)

inBrowser('a conversation from Slack', () => {
  const rig = useServer({ surfaces: { team: slack.config({ allow: { channels: ['C1'] }, burst: false }) } })

  test('shows what a message quotes, and what became of edited and deleted messages', async () => {
    await untilHealth(rig.api, 'ok')
    const held: (() => void)[] = []
    rig.model.otherwise((call) => held.push(() => call.reply('The disk is full.')))
    const { ts: thread_ts } = slack.write('&lt;b&gt;db-3&lt;/b&gt; is at 95%', {
      user: undefined,
      bot_id: 'B1',
    })
    await slack.mention('what is this?', { thread_ts })
    await eventually(() => held.length).toBe(1)
    const [edited, deleted] = [
      await slack.say('free 500 GB', { thread_ts }),
      await slack.say('lunch?', { thread_ts }),
    ]
    const { id } = await conversationAt(rig.api, `C1/${thread_ts}`)
    const { page, transcript, queue } = chatOn(await openConsole(rig.api, `/chat/${id}`))
    await seen(transcript.getByText('Earlier in the thread · B1 · Outside text'))
    await seen(transcript.getByText('<b>db-3</b> is at 95%'))

    await slack.edit(edited, 'free 50 GB')
    await slack.remove(deleted)
    await eventually(() => queue.getByRole('listitem').allInnerTexts()).toEqual(['free 50 GB'])
    rig.model.otherwise()
    held[0]()
    await seen(transcript.getByText('re: free 50 GB'))
    const captionOf = (text: string) =>
      transcript.locator('article', { has: page.getByText(text, { exact: true }) }).innerText()
    expect(await captionOf('free 500 GB')).toContain('Replaced by a newer version')
    expect(await captionOf('lunch?')).toContain('Deleted while it waited')
    expect(await captionOf('free 50 GB')).toContain('Changed while it waited')
    await expectAccessible(page)
  })
})
