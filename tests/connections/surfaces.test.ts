import { describe, expect, onTestFinished, test } from 'vitest'
import { isPost, useDiscord } from '../discord/rig.ts'
import { plan } from '../rig/plans.ts'
import { runSql } from '../rig/postgres.ts'
import { startDiscord } from '../rig/strict-discord.ts'
import { until } from '../rig/until.ts'
import { ownSlack, shows, useSlack } from '../slack/rig.ts'
import { LINK, PUBLIC_URL, pasteAt, useTokenTools } from './token-tools.ts'

const parts = await useTokenTools()
const discord = await startDiscord()

/** All that an operator, a model or a reader of the database or the log can find. */
async function allKept({ database, logs, model }) {
  const tables = ['deliveries', 'events', 'turns', 'audit', 'alerts']
  const rows = await Promise.all(
    tables.map((table) => runSql(database.url, `select * from turnkeep.${table}`)),
  )
  expect(JSON.stringify(rows[0])).toContain('"kind":"connection"')
  return JSON.stringify([rows, logs, model.calls.map(({ raw }) => raw)])
}

describe('on Slack', () => {
  const { slack, rig } = useSlack({}, () => ({ ...parts, publicUrl: PUBLIC_URL }))
  const linksOf = (user: string) => slack.postsIn(`D${user}`).filter(({ text }) => LINK.test(text))
  const linkOf = (user: string, index = 0) => until('a link is in the DM', () => linksOf(user)[index])

  test('the link goes to one DM, the channel gets a note, and only that person consents', async () => {
    const question = await slack.mention(plan(rig.model, [['hr'], ['hr']]))
    const first = await linkOf('UANN')
    await shows(
      slack,
      question,
      expect.stringMatching(/^This waits for .*UANN.* to connect their "hr" account/),
    )
    expect(first.text).toContain(`<${PUBLIC_URL}/connect/`)
    expect(slack.callsOf('chat.postMessage').filter(({ args }) => LINK.test(args.text))).toMatchObject([
      { args: { channel: 'DUANN', unfurl_links: expect.toSatisfy((value) => String(value) === 'false') } },
    ])

    await runSql(rig.database.url, `update turnkeep.connection_links set expires_at = now()`)
    expect(await pasteAt(rig.api, first.text)).toBe(404)
    expect((await slack.slash('connect', { user_id: 'UBOB', channel_id: 'C1' })).text).toMatch(
      /^Nothing waits/,
    )
    await slack.mention('!connect', { thread_ts: question.ts })
    const second = await linkOf('UANN', 1)
    const underLink = await slack.say('What is this?', { channel: 'DUANN', thread_ts: second.ts })
    await until('that is answered', () => slack.postsIn(underLink).length > 0)
    expect(await allKept(rig)).toContain('/connect/[redacted]')
    expect(await pasteAt(rig.api, second.text)).toBe(200)

    const card = await until('consent is asked', () =>
      slack.postsIn(question).find(({ blocks }) => blocks?.length),
    )
    await slack.press(card, 'Approve', 'UBOB')
    await until('Bob is refused', () => slack.ephemerals.find(({ user }) => user === 'UBOB'))
    await slack.press(card, 'Approve', 'UANN')
    await until('it is answered', () => slack.shownIn(question).at(-1).includes('"account":"ana"'))
    expect(slack.messages.filter(({ text }) => LINK.test(text))).toEqual([first, second])
    expect(await allKept(rig)).not.toMatch(LINK)
  })

  test('a child’s wait is noted in the thread above it, and a shared one names an admin', async () => {
    const task = plan(rig.model, [['crm']])
    const question = await slack.mention(plan(rig.model, [['delegate', { task }]]), { user: 'UCAT' })
    expect((await linkOf('UCAT')).text).toContain('Your "crm" account is not connected yet.')
    await shows(slack, question, expect.stringMatching(/UCAT.* to connect their "crm" account/))

    await slack.say(plan(rig.model, [['wiki']]), { user: 'UDAN', channel: 'DUDAN' })
    await shows(slack, 'DUDAN', expect.stringMatching(/shared connection "wiki"\. An admin must connect it/))
  })

  test('a schedule tells its owner that their credential is missing, and that it has lapsed', async () => {
    const prompt = 'Check my leave'
    rig.model.otherwise((call) => call.callTools(['hr']))
    await slack.say(plan(rig.model, [['schedule_create', { prompt, every: '2h' }]]), {
      user: 'UEVE',
      channel: 'DUEVE',
    })
    const { id } = await until('it is made', async () => (await rig.api.ok('GET', '/schedules')).items[0])
    await rig.api.ok('POST', `/schedules/${id}/runs`, {})
    const { text } = await linkOf('UEVE')
    expect(text).toMatch(/^A schedule of yours.*is not connected yet/)
    await pasteAt(rig.api, text, 'a-revoked-token')
    expect((await linkOf('UEVE', 1)).text).toMatch(/^A schedule of yours.*"hr" has lapsed/)
  })

  test('a schedule that was made through the API reaches its owner’s linked identity', async () => {
    const fay = await rig.api.as('operator', { user: 'fay' })
    const { personId } = (await fay.ok('GET', '/me')).principal
    await rig.api.ok('POST', `/people/${personId}/identities`, { issuer: 'slack:team', user: 'UFAY' })
    const { id } = await fay.ok('POST', '/schedules', { prompt: plan(rig.model, [['hr']]), every: '2h' })
    await fay.ok('POST', `/schedules/${id}/runs`, {})
    await pasteAt(rig.api, (await linkOf('UFAY')).text)
    await until(
      'the run has ended',
      async () => (await fay.ok('GET', `/schedules/${id}/runs`)).items[0].status === 'completed',
    )
  })
})

test('without a publicUrl, the person is told why there is no link', async (context) => {
  const { slack, model, join } = await ownSlack(context, {}, parts)
  await join()
  await slack.say(plan(model, [['hr']]), { channel: 'DUANN' })
  await shows(slack, 'DUANN', expect.stringContaining('An admin must set publicUrl'))
})

describe('on Discord', () => {
  const rig = useDiscord(discord, {}, { ...parts, publicUrl: PUBLIC_URL })

  test('the link goes to a DM with no preview, and a reply to it stores no link', async () => {
    const ada = discord.user('ada')
    const { id: thread } = discord.mention(discord.channel(), ada, plan(rig.model, [['hr']]))
    const message = await until('Ada has a DM', () => discord.postsIn(discord.dm(ada))[0])
    expect(message).toMatchObject({ content: expect.stringMatching(LINK), flags: 4 })
    expect(await discord.texts(thread)).toEqual([
      expect.stringMatching(/waits for .*ada.* direct message\.$/),
    ])
    discord.reply(message, ada, 'Is this safe?')
    await discord.texts(discord.dm(ada), 2)
    expect(await allKept(rig)).not.toMatch(LINK)

    await pasteAt(rig.api, message.content)
    const card = await until('consent is asked', () => discord.postsIn(thread)[1])
    discord.press(card, ada, 'Approve')
    expect((await discord.texts(thread, 3))[2]).toContain('"account":"ana"')
  })

  test('someone who takes no DMs is told how to get the link, in an answer that only they see', async () => {
    const [bea, channel] = [discord.user('bea'), discord.channel()]
    onTestFinished(
      discord.script(isPost(discord.dm(bea)), (request) =>
        request.refuse(403, 50007, `Cannot send ${request.body.content}`),
      ),
    )
    const { id: thread } = discord.mention(channel, bea, plan(rig.model, [['hr']]))
    expect((await discord.texts(thread, 2))[1]).toMatch(/could not send .*bea.* a direct message.*`connect`/)
    const command = discord.command(thread, bea, 'connect')
    const answer = await until('she is answered', () => command.answers[0])
    expect(answer.isEphemeral).toBe(true)
    expect(await allKept(rig)).not.toMatch(LINK)
    expect(await pasteAt(rig.api, answer.content, 'pasted-by-ben')).toBe(200)
  })
})
