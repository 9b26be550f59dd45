import { expect, test } from 'vitest'
import { until } from '../rig/until.ts'
import { shows, useSlack } from './rig.ts'

const { slack, rig } = useSlack({})

test('the model is told the time in the sender’s zone, also when their message carries their name', async () => {
  slack.names.UANN = 'Ann'
  slack.timezones.UANN = 'America/Denver'
  let count = 0
  // A person's first message waits only briefly for their profile, which a busy machine may give later.
  await until('the zone is told', async () => {
    const text = `what day is it ${count++}`
    const question = await slack.mention(text, { user_profile: { display_name: 'Ann' } })
    await shows(slack, question, `re: ${text}`)
    return JSON.stringify(rig.model.callsWith(text)[0].raw).includes('America/Denver (UTC-0')
  })
  expect((await rig.api.ok('GET', '/people?user=UANN')).items).toMatchObject([{ timezone: 'America/Denver' }])
})
