/** The built console in a real Chromium. A page's error or a breach of its security policy fails the test. */
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { AxeBuilder } from '@axe-core/playwright'
import type { DatabaseLocation } from '@turnkeep/db'
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest'
import type { Api } from './api.ts'
import { type ConfigParts, configFor } from './config.ts'
import { newDatabase } from './databases.ts'
import { eitherDatabase } from './either-database.ts'
import { type ModelServer, startModelServer } from './model-server.ts'
import { freePort } from './ports.ts'
import { spawnNode } from './processes.ts'

const PATIENCE_MS = 45_000

const executablePath =
  process.env.CHROMIUM_BIN ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find(existsSync)

let browser: Promise<Browser> | undefined

/** A suite whose tests may call `openConsole`. They share one Chromium. */
export function inBrowser(name: string, suite: () => void) {
  describe.skipIf(!executablePath)(`${name}, in Chromium`, () => {
    suite()
    afterAll(async () => {
      await (await browser)?.close()
      browser = undefined
    })
  })
}

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true }

/**
 * Opens a path in a new profile, signed in with the API's token if it has one. For a second tab, use
 * `page.context().newPage()`.
 */
export async function openConsole(
  { url, token }: Pick<Api, 'url' | 'token'>,
  path = '/',
  options: BrowserContextOptions = {},
) {
  browser ??= chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
  const context = await (await browser).newContext({
    baseURL: url,
    viewport: { width: 1280, height: 800 },
    locale: 'en-US',
    reducedMotion: 'reduce',
    ...options,
  })
  context.setDefaultTimeout(PATIENCE_MS)
  if (token) {
    const signIn = { data: { token }, headers: { origin: new URL(url).origin }, failOnStatusCode: true }
    await context.request.post(`${url}/api/v1/session`, signIn)
  }

  const faults: string[] = []
  context.on('weberror', (error) => faults.push(String(error.error().stack)))
  await context.exposeFunction('reportViolation', (what: string) => faults.push(what))
  await context.addInitScript(`addEventListener('securitypolicyviolation', (event) =>
    reportViolation(event.violatedDirective + ' blocked ' + event.blockedURI + ' in ' + event.sourceFile))`)
  // React reports what an error boundary caught here. Failed requests, which tests cause, have no arguments.
  context.on(
    'console',
    (line) => line.type() === 'error' && line.args().length > 0 && faults.push(line.text()),
  )
  onTestFinished(async () => {
    await context.close()
    expect(faults).toEqual([])
  })

  const page = await context.newPage()
  await page.goto(path)
  return page
}

/** Asserts on something that the page will come to show: `await eventually(() => rows.count()).toBe(2)`. */
export const eventually = <T>(look: () => T) => expect.poll(look, { timeout: PATIENCE_MS })

export const seen = (locator: Locator) => locator.waitFor()
export const gone = (locator: Locator) => locator.waitFor({ state: 'hidden' })

/** Fails on what axe finds serious or critical in the page as it stands. */
export async function expectAccessible(page: Page) {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().options({ preload: false }).analyze()
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
  expect(
    serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
  ).toEqual([])
}

/** One real server and one model server for a suite. The fields are there once its tests run. */
export function useServer(parts: ConfigParts = {}) {
  const rig = {} as {
    api: Api
    model: ModelServer
    database: DatabaseLocation
    /** With SIGKILL. */
    kill(): Promise<unknown>
    /** At the same address as before. */
    start(): Promise<void>
  }
  const endings: (() => unknown)[] = []
  beforeAll(async () => {
    const [model, database] = [await startModelServer(), await newDatabase(eitherDatabase)]
    endings.push(model.close)
    const options = { port: await freePort(), onFinished: (end) => endings.unshift(end) }
    async function start() {
      const node = await spawnNode(database, configFor(model, parts), options)
      Object.assign(rig, { api: node.api, kill: () => node.end('SIGKILL') })
    }
    Object.assign(rig, { model, database, start })
    await start()
  })
  afterAll(async () => {
    for (const end of endings) await end()
  })
  return rig
}
