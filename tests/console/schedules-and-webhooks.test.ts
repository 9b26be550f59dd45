import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'
import {
  eventually,
  expectAccessible,
  gone,
  inBrowser,
  openConsole,
  seen,
  useServer,
} from '../rig/browser.ts'
import { postTo } from '../rig/webhooks.ts'

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })
const field = (page: Page, name: string) => page.getByRole('dialog').getByLabel(name, { exact: true })
const preview = (page: Page) => page.getByRole('dialog').getByRole('region', { name: 'Next times' })

async function submit(page: Page, name: string) {
  await page.getByRole('dialog').getByRole('button', { name, exact: true }).click()
  await gone(page.getByRole('dialog'))
}

inBrowser('automation', () => {
  const rig = useServer({
    agents: { helper: {}, writer: {} },
    schedules: { nightly: { cron: '0 3 1 1 *', prompt: 'Tidy up.' } },
    workflows: {
      restock: {
        agent: 'helper',
        inputs: { count: 'number' },
        steps: { order: { prompt: 'Order {{inputs.count}}' } },
      },
    },
  })
  const shown = (page: Page) => rig.api.ok('GET', `/schedules/${page.url().split('/').at(-1)}`)

  test('a schedule is made with a preview in the reader’s zone, run, edited, paused and deleted', async () => {
    const page = await openConsole(rig.api, '/automation', { timezoneId: 'Asia/Tokyo' })
    await seen(page.getByRole('link', { name: 'nightly' }))
    await expectAccessible(page)
    await button(page, 'New schedule').click()
    await field(page, 'Name').fill('Briefing')
    await field(page, 'Agent').selectOption('writer')
    await field(page, 'Prompt').fill('Write the briefing.')
    expect(await field(page, 'Time zone').inputValue()).toBe('Asia/Tokyo')
    await field(page, 'Cron expression').fill('30 8 * *')
    await seen(preview(page).getByText('it has 4 fields'))
    await field(page, 'Cron expression').fill('30 8 * * MON')
    await field(page, 'Time zone').selectOption('UTC')
    await eventually(() => preview(page).locator('time').allInnerTexts()).toEqual(
      Array(5).fill(expect.stringMatching(/^Mon, .* 5:30\sPM$/)),
    )
    const first = await preview(page).locator('time').first().getAttribute('datetime')
    await page.getByText('Replies, tools and policies').click()
    await field(page, 'If the last run is still going').selectOption('queue')
    await expectAccessible(page)
    await submit(page, 'Create')
    expect(await shown(page)).toMatchObject({
      name: 'Briefing',
      agent: 'writer',
      overlap: 'queue',
      timing: { cron: '30 8 * * MON', timezone: 'UTC' },
      nextAt: first,
    })

    await button(page, 'Run now').click()
    await seen(page.getByRole('row', { name: /Completed By hand/ }))
    await expectAccessible(page)
    await page.getByRole('link', { name: 'Conversation', exact: true }).click()
    await seen(page.getByRole('region', { name: 'Input' }).getByText('Write the briefing.'))
    await page.goBack()

    await button(page, 'Edit').click()
    await field(page, 'Repeats').selectOption('at')
    await field(page, 'Time').fill('2020-01-01T09:00')
    await seen(preview(page).getByText('It would never run.'))
    await field(page, 'Time').fill('2090-01-01T09:00')
    await field(page, 'Prompt').fill('Write it once.')
    await submit(page, 'Save')
    await seen(page.getByText(/Once, on Jan 1, 2090, 9:00\sAM/))
    expect(await shown(page)).toMatchObject({
      prompt: 'Write it once.',
      overlap: 'queue',
      nextAt: '2090-01-01T00:00:00.000Z',
    })

    await button(page, 'Pause').click()
    await seen(button(page, 'Resume'))
    await button(page, 'Delete').click()
    await submit(page, 'Delete')
    await eventually(() => page.getByRole('table').getByRole('link').allInnerTexts()).toEqual(['nightly'])
  })

  test('a refused schedule keeps its form, and a workflow’s inputs have their types', async () => {
    const page = await openConsole(rig.api, '/automation/schedules')
    await button(page, 'New schedule').click()
    await field(page, 'What it does').selectOption('restock')
    await field(page, 'count').fill('12')
    await field(page, 'Repeats').selectOption('every')
    await field(page, 'Interval').fill('often')
    await button(page, 'Create').click()
    await seen(page.getByRole('alert').getByText('"often" is not a duration'))
    await field(page, 'Interval').fill('2d')
    await submit(page, 'Create')
    expect(await shown(page)).toMatchObject({
      workflow: { name: 'restock', inputs: { count: 12 } },
      timing: { every: '2d' },
    })
    await button(page, 'Run now').click()
    await page.getByRole('link', { name: 'Work item' }).click()
    await seen(page.getByRole('group', { name: 'Task graph' }))
  })

  test('renaming a schedule leaves its rights and its next time as they were', async () => {
    const made = await rig.api.ok('POST', '/schedules', {
      prompt: 'Check.',
      every: '5h',
      tools: ['memory_*'],
    })
    const page = await openConsole(await rig.api.as('operator'), `/automation/schedules/${made.id}`)
    await button(page, 'Edit').click()
    await field(page, 'Name').fill('Checks')
    expect(await preview(page).locator('time').first().getAttribute('datetime')).toBe(made.nextAt)
    await submit(page, 'Save')
    expect(await shown(page)).toEqual({ ...made, name: 'Checks' })
  })

  test('a new webhook shows its secret once, and its arrivals as they come', async () => {
    const page = await openConsole(rig.api, '/automation/webhooks')
    await seen(page.getByText('No webhooks yet'))
    await button(page, 'New webhook').click()
    await field(page, 'Name').fill('builds')
    await field(page, 'Verified by').selectOption('bearer')
    await button(page, 'Create').click()
    const [url, secret] = [await field(page, 'URL').inputValue(), await field(page, 'Secret').inputValue()]
    await submit(page, 'Close')
    await seen(page.getByText('Nothing has arrived yet'))
    const post = (bearer: string) =>
      postTo(url, { build: 41 }, { authorization: `Bearer ${bearer}`, 'idempotency-key': 'build-41' })
    await post(secret)
    await seen(page.getByRole('row', { name: /Accepted build-41/ }))
    await expectAccessible(page)

    await button(page, 'Replace the secret').click()
    await page.getByRole('dialog').getByRole('button', { name: 'Replace the secret' }).click()
    expect((await post(await field(page, 'Secret').inputValue())).status).toBe(202)
    expect((await post(secret)).status).toBe(401)
  })

  test('a viewer sees no control, and nobody edits what the config made', async () => {
    const [{ id }] = (await rig.api.ok('GET', '/schedules?name=nightly')).items
    const hook = await rig.api.ok('POST', '/webhooks', { name: 'deploys', verify: 'github' })
    const buttons = (page: Page) =>
      page
        .getByRole('main')
        .getByRole('button', { name: /^(?!Copy)/ })
        .allInnerTexts()
    const viewer = await openConsole(await rig.api.as('viewer'), '/automation')
    for (const path of ['schedules', `schedules/${id}`, 'webhooks', `webhooks/${hook.id}`]) {
      await viewer.goto(`/automation/${path}`)
      await seen(viewer.getByRole('table').or(viewer.getByRole('region', { name: 'Settings' })))
      expect(await buttons(viewer)).toEqual([])
    }
    const admin = await openConsole(rig.api, `/automation/schedules/${id}`)
    await seen(admin.getByText('This comes from the config.'))
    expect(await buttons(admin)).toEqual(['Run now', 'Pause'])
  })
})
