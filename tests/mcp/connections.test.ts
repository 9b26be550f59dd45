import { execFileSync } from 'node:child_process'
import { describe, expect, onTestFinished, test } from 'vitest'
import { until } from '../rig/until.ts'
import { openSource } from './opened.ts'
import { httpShop, stdioShop } from './peers.ts'

async function open(servers: object) {
  const source = await openSource(servers)
  onTestFinished(source.close)
  return source
}

describe('a stdio server', () => {
  test('has every page of its list read, also when the list changes', async () => {
    const source = await open({ shop: { ...stdioShop().config, toolSettings: { refnud: {} } } })
    expect(await source.names()).toHaveLength(9)
    expect(source.alerts.get('mcpServers.shop.toolSettings')).toContain('Did you mean "refund"?')
    await source.call('shop_grow')
    await until('the new tool is listed', () => source.find('shop_newcomer'))
    expect(await source.names()).toHaveLength(10)
    expect(await source.text('shop_stock_count')).toBe('{"count":"not what the schema says"}')
  })

  test('that dies in a call leaves it unknown, keeps its tools listed, and is started again', async () => {
    const shop = stdioShop()
    const source = await open({ shop: shop.config })
    const names = await source.names()
    expect((await source.call('shop_crash')).kind).toBe('broke')
    expect(await source.names()).toEqual(names)
    expect(await source.text('shop_refund')).toBe('refunded')
    expect([shop.calls('crash').length, shop.started().length]).toEqual([1, 2])
    expect((await source.call('shop_fail', { code: -32602 })).kind).toBe('refused')
    expect((await source.call('shop_fail', { code: -32603 })).kind).toBe('broke')
  })

  test('gets more time for progress only up to maxTimeout', async () => {
    const { config } = stdioShop()
    const source = await open({
      patient: { ...config, timeout: '1s', maxTimeout: '1m' },
      strict: { ...config, timeout: '1s' },
    })
    const calls = ['patient_slow', 'patient_hang', 'strict_slow'].map((name) => source.call(name))
    expect((await Promise.all(calls)).map(({ kind }) => kind)).toEqual(['answered', 'broke', 'broke'])
  })

  test('that cannot start has the cause in its alert', async () => {
    const source = await open({
      missing: { command: 'no-such-program --flag' },
      astray: { command: 'sh', cwd: 'nowhere' },
      broken: { command: 'sh', args: ['-c', 'echo Set SHOP_ID first >&2; exit 7'] },
      mute: { command: 'sh', args: ['-c', 'cat >/dev/null'], connectTimeout: '0.1s' },
    })
    expect(await source.names()).toEqual([])
    expect(Object.fromEntries(source.alerts)).toEqual({
      'mcpServers.missing': expect.stringContaining('its arguments go in "args"'),
      'mcpServers.astray': expect.stringContaining('nowhere, does not exist'),
      'mcpServers.broken': expect.stringContaining('code 7. It printed:\nSet SHOP_ID first'),
      'mcpServers.mute': expect.stringContaining('not ready within'),
    })
  })

  test('that prints its arguments gives away no secret in them', async () => {
    const args = ['--api-key=first-value', 'Authorization: Bearer second-value', '--region=europe']
    const source = await open({ shop: { command: 'echo', args } })
    await source.tools()
    expect(source.alerts.get('mcpServers.shop')).toContain(
      '--api-key=[redacted] Authorization: Bearer [redacted] --region=europe',
    )
  })

  test('that is slow to start holds up only the agents that may use it', async () => {
    const source = await open({ mute: { command: 'sh', args: ['-c', 'cat >/dev/null'] } })
    const first = await Promise.race(['all', 'other'].map((agent) => source.tools(agent).then(() => agent)))
    expect(first).toBe('other')
  })

  test('is replaced, with nothing left of it, when its wrapper is killed', async () => {
    const shop = stdioShop({ wrapped: true })
    const source = await open({ shop: shop.config })
    const first = await source.text('shop_pid')
    process.kill(Number(execFileSync('ps', ['-o', 'ppid=', '-p', first])), 'SIGKILL')
    await until('another has started', () => shop.started().length === 2)
    expect(shop.alive()).toEqual([Number(await source.text('shop_pid'))])
    expect(shop.alive()).not.toContain(Number(first))
  })
})

describe('an HTTP server', () => {
  async function connect(fields = {}) {
    const shop = Object.assign(await httpShop(), fields)
    onTestFinished(shop.stop)
    const source = await open({ shop: shop.config })
    await source.tools()
    return { shop, source }
  }

  test('that restarts in a call gets a new session, and never that call again', async () => {
    const { shop, source } = await connect()
    const call = source.call('shop_hang')
    await until('the call has arrived', () => shop.calls.length > 0)
    await shop.stop()
    await shop.start()
    expect(await call).toMatchObject({ kind: 'broke', reason: expect.stringMatching(/connection/i) })
    expect(await source.text('shop_refund')).toBe('refunded')
    expect([shop.calls, shop.opened]).toEqual([['hang', 'refund'], 2])
  })

  test.each([404, 400])(
    'that answers %i for a forgotten session gets each call once, in a new one',
    async (status) => {
      const { shop, source } = await connect({ forgottenStatus: status, streams: false })
      shop.sessions.clear()
      const texts = await Promise.all([1, 2, 3].map(() => source.text('shop_refund')))
      expect(texts).toEqual(['refunded', 'refunded', 'refunded'])
      expect([shop.calls.length, shop.opened]).toEqual([3, 2])
    },
  )

  test('that takes no new requests may finish the call that it has', async () => {
    let release = () => {}
    const { shop, source } = await connect({
      gate: new Promise((resolve) => {
        release = resolve
      }),
    })
    const running = source.text('shop_refund')
    await until('the call has arrived', () => shop.calls.length > 0)
    shop.stopListening()
    expect(await source.call('shop_pid')).toMatchObject({ kind: 'refused', retryable: true })
    release()
    expect(await running).toBe('refunded')
  })

  test('that is down keeps its tools, refuses calls, and has an alert until it is back', async () => {
    const { shop, source } = await connect()
    await shop.stop()
    expect(await source.call('shop_refund')).toMatchObject({ kind: 'refused', retryable: true })
    expect(source.alerts.get('mcpServers.shop')).toContain('ECONNREFUSED')
    await shop.start()
    await until('the alert is closed', () => source.alerts.get('mcpServers.shop') === null)
    expect(shop.calls).toEqual([])
  })

  test('has refused a call with 4xx, and may have run it with 5xx', async () => {
    const { shop, source } = await connect({ streams: false })
    const tries = []
    for (shop.status of [403, 429, 502]) tries.push(await source.call('shop_refund'))
    expect(tries).toMatchObject([
      { kind: 'refused', retryable: false },
      { kind: 'refused', retryable: true },
      { kind: 'broke' },
    ])
  })

  test('is told when its session ends, and has a missing token named', async () => {
    const { shop, source } = await connect()
    await source.close()
    expect(shop.sessions.size).toBe(0)
    const locked = await open({ shop: { url: shop.config.url } })
    await locked.tools()
    expect(locked.alerts.get('mcpServers.shop')).toContain('Add auth: { type: oauth }')
  })
})
