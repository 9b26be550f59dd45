import type { Locator, Page } from 'playwright-core'
import { expect, test } from 'vitest'
import {
  eventually,
  expectAccessible,
  gone,
  inBrowser,
  openConsole,
  PHONE,
  seen,
  useServer,
} from '../rig/browser.ts'

const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true })
const card = (page: Page, column: string, title: string) =>
  region(page, column).getByRole('link', { name: title })
const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true })
const announced = (page: Page, text: string) => page.getByText(text).waitFor({ state: 'attached' })

async function drag(page: Page, title: string, column: string) {
  await page.getByRole('link', { name: title }).hover()
  await page.mouse.down()
  const { x, y, width, height } = await region(page, column).boundingBox()
  await page.mouse.move(x + width / 2, y + height / 2, { steps: 5 })
  await announced(page, `Over the column ${column}.`)
  await page.mouse.up()
}

/** Moves the card whose grip has the focus through these columns, and ends with `last`. */
async function carry(page: Page, key: string, [from, ...columns]: string[], last = 'Space') {
  await page.keyboard.press('Space')
  await announced(page, `Over the column ${from}.`)
  for (const column of columns) {
    await page.keyboard.press(key)
    await announced(page, `Over the column ${column}.`)
  }
  await page.keyboard.press(last)
}

async function submit(page: Page, name: string, fields: Record<string, string> = {}) {
  const dialog = page.getByRole('dialog').filter({ has: page.locator('form') })
  for (const [label, text] of Object.entries(fields))
    await dialog.getByLabel(label, { exact: true }).fill(text)
  await button(dialog, name).click()
  await gone(dialog)
}

inBrowser('the WorkBoard', () => {
  const rig = useServer()
  const create = (title: string, more = {}) => rig.api.ok('POST', '/work', { title, shared: true, ...more })
  const read = ({ id }) => rig.api.ok('GET', `/work/${id}`)

  test('a move by drag or by keyboard is seen live in a second tab', async () => {
    const page = await openConsole(rig.api, '/board')
    await seen(page.getByText('No work on the board'))
    const item = await create('Renew the certificate')
    const second = await page.context().newPage()
    await second.goto('/board')
    await seen(card(second, 'Open', item.title))
    await expectAccessible(second)

    await drag(page, item.title, 'Blocked')
    await seen(card(second, 'Blocked', item.title))
    expect(await read(item)).toMatchObject({ status: 'blocked', held: true })
    expect(new URL(page.url()).pathname).toBe('/board')

    await seen(card(page, 'Blocked', item.title))
    await button(page, `Move ${item.title}`).focus()
    await carry(page, 'ArrowRight', ['Blocked', 'In review'])
    await seen(card(second, 'In review', item.title))
    // The focus went with the card.
    await carry(page, 'ArrowLeft', ['In review', 'Blocked'], 'Escape')
    await announced(page, 'Put back.')
    await carry(page, 'ArrowLeft', ['In review', 'Blocked', 'Open'])
    await seen(card(second, 'Open', item.title))
    expect((await read(item)).version).toBe(item.version + 3)
  })

  test('a move that its tasks forbid is explained, and closing asks for verdicts', async () => {
    const busy = await create('Count the stock', { tasks: [{ key: 'count', title: 'Count' }] })
    const ready = await create('Ship the release', { criteria: ['Tests pass', 'Notes are written'] })
    const page = await openConsole(rig.api, '/board')
    await drag(page, busy.title, 'In review')
    await seen(page.getByText('It still has open tasks.'))
    await seen(card(page, 'Open', busy.title))

    await drag(page, ready.title, 'Closed')
    await page.getByLabel('Tests pass').check()
    await seen(page.getByText('It will be closed as: Failed'))
    await page.getByLabel('Notes are written').check()
    await expectAccessible(page)
    await submit(page, 'Close the item', { Summary: 'Out today.' })
    await seen(card(page, 'Closed', ready.title))
    expect(await read(ready)).toMatchObject({ status: 'done', summary: 'Out today.' })

    await page.getByRole('searchbox').fill('STOCK')
    await eventually(() => page.getByRole('main').getByRole('link').allInnerTexts()).toEqual([busy.title])
  })

  test('an item is made, given tasks, decisions and artifacts, and followed to the conversation that works on it', async () => {
    const page = await openConsole(rig.api, '/board')
    await button(page, 'New item').click()
    await submit(page, 'Create', {
      Title: '<b>Launch</b>',
      'Acceptance criteria': 'It is live\n\nIt is announced',
    })
    await seen(page.getByRole('heading', { name: '<b>Launch</b>' }))
    expect(await region(page, 'Acceptance criteria').getByRole('listitem').count()).toBe(2)

    await button(page, 'Add task').click()
    await submit(page, 'Add task', { Title: '选定日期' })
    await button(page, 'Add task').click()
    await page.getByLabel('Done by').selectOption('helper')
    await page.getByRole('dialog').getByLabel('选定日期').check()
    await submit(page, 'Add task', { Title: 'Write the post' })
    const graph = page.getByRole('group', { name: 'Task graph' })
    await seen(graph.getByRole('button', { name: 'Write the post Waiting helper' }))
    expect(await graph.locator('path').count()).toBe(1)

    await button(page, 'Record a decision').click()
    await submit(page, 'Save', { Decision: 'Launch on a Tuesday', Reason: 'Support is fully staffed.' })
    await button(page, 'Add an artifact').click()
    await submit(page, 'Save', { Name: 'Plan', Link: 'https://example.com/plan' })
    await seen(region(page, 'Decisions').getByText('Support is fully staffed.'))
    await seen(region(page, 'Artifacts').getByRole('link', { name: 'https://example.com/plan' }))

    await button(page, 'Mark done').click()
    await submit(page, 'Mark done', { Output: 'The ninth of March' })
    await graph.getByRole('button', { name: 'Write the post Done helper' }).click()
    await seen(page.getByText('In review', { exact: true }))
    await expectAccessible(page)
    await page.getByRole('link', { name: 'Open its conversation' }).click()
    await seen(region(page, 'Input').getByText('The ninth of March'))
    await seen(page.getByRole('heading', { name: 'Write the post', level: 1 }))
  })

  test('an edit that another has overtaken is not lost, and overwrites only its own fields', async () => {
    const item = await create('Old title')
    const page = await openConsole(rig.api, `/board/${item.id}`)
    await button(page, 'Edit').click()
    await page.getByRole('textbox', { name: 'Title' }).fill('My title')
    await rig.api.ok('PATCH', `/work/${item.id}`, { version: item.version, description: 'Their words' })
    await seen(page.getByText('Their words'))
    await button(page, 'Save').click()
    await seen(page.getByText('It has changed since you opened this form.'))
    expect((await read(item)).title).toBe('Old title')
    await submit(page, 'Save')
    expect(await read(item)).toMatchObject({ title: 'My title', description: 'Their words' })
  })

  test('on a phone, and in Chinese, an item moves by its menu', async () => {
    const item = await create('续订域名')
    const page = await openConsole(rig.api, '/board', { ...PHONE, locale: 'zh-CN', colorScheme: 'dark' })
    await card(page, '进行中', item.title).tap()
    await button(page, '移动').tap()
    await page.getByRole('menuitem', { name: '搁置' }).tap()
    await seen(page.getByText('已搁置'))
    await expectAccessible(page)
    expect((await read(item)).held).toBe(true)
  })

  test('a viewer sees the work and nothing that changes it', async () => {
    const item = await create('Audit the books', { tasks: [{ key: 'read', title: 'Read them' }] })
    const page = await openConsole(await rig.api.as('viewer'), '/board')
    const buttons = page.getByRole('main').getByRole('button')
    await seen(card(page, 'Open', item.title))
    expect(await buttons.count()).toBe(0)
    await card(page, 'Open', item.title).click()
    await seen(region(page, 'Tasks'))
    expect(await buttons.allInnerTexts()).toEqual([expect.stringContaining('Read them')])
  })
})
