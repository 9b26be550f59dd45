import { afterAll, expect, test } from 'vitest'
import { onBothDatabases } from '../rig/databases.ts'
import { useNode } from '../rig/in-process.ts'
import { plan } from '../rig/plans.ts'
import { startToolServer } from '../rig/tool-server.ts'

const service = await startToolServer()
afterAll(service.close)

const config = {
  agents: { helper: { tools: { allow: ['report'] } } },
  tools: { report: service.tool('report', { effect: 'read' }) },
  limits: { attachmentBytes: 2_000_000 },
}

onBothDatabases('an artifact', (kind) => {
  const rig = useNode(kind, config)
  const download = (api: typeof rig.api, id: string) =>
    fetch(`${api.url}/api/v1/artifacts/${id}/content`, { headers: api.headers })
  const artifactsOf = async (api: typeof rig.api, { conversationId }: { conversationId: string }) =>
    (await api.ok('GET', `/conversations/${conversationId}/artifacts`)).items

  test('holds a large result whole, and the model reads on in it page by page', async () => {
    const whole = Array.from({ length: 4000 }, (_, line) => `line ${line} 🧾`).join('\n')
    service.script(kind, ({ answer }) => answer(whole))
    let [id, read] = ['', '']
    rig.model.script('report', (call) => {
      const [result] = call.results
      if (result === undefined) return call.callTools(['report', { order: kind }])
      id ||= /Artifact ([\w-]+)/.exec(result)?.[1] ?? ''
      read += result.slice(0, result.indexOf('\n\n['))
      const offset = /from offset (\d+)/.exec(result)?.[1]
      return offset ? call.callTools(['artifact_read', { id, offset: Number(offset) }]) : call.reply('read')
    })
    const ann = await rig.api.as('user', { user: 'ann' })
    const receipt = await ann.send('report')
    expect((await ann.settled(receipt)).reply).toBe('read')
    expect(read).toBe(whole)
    expect(
      Math.max(...rig.model.callsWith('report').map(({ results }) => results[0]?.length ?? 0)),
    ).toBeLessThan(16_500)
    expect(await (await download(rig.api, id)).text()).toBe(whole)

    expect([(await download(ann, id)).status, await artifactsOf(ann, receipt)]).toEqual([404, []])
    const elsewhere = plan(rig.model, [['report', { order: kind }]], [['artifact_read', { id }]])
    expect((await rig.api.ask(elsewhere)).reply).toMatch(/no such artifact\.$/)
  })

  test('that was attached is named to the model, kept from others, and never served as a page', async () => {
    const page = '<script>alert(1)</script>'
    const attachments = [{ name: 'ä "x"\r\n.html', mediaType: 'text/html', data: btoa(page) }]
    const [ann, bob] = [await rig.api.as('user', { user: 'ann' }), await rig.api.as('user', { user: 'bob' })]
    const receipt = await ann.send('', { thread: 'files', id: '1', attachments })
    const { reply } = await ann.settled(receipt)
    expect(await ann.send('', { thread: 'files', id: '1', attachments })).toMatchObject({ duplicate: true })
    const [artifact, ...others] = await artifactsOf(ann, receipt)
    expect([reply, others]).toEqual([expect.stringContaining(`[Artifact ${artifact.id}`), []])

    const response = await download(ann, artifact.id)
    expect(await response.text()).toBe(page)
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'content-type': 'application/octet-stream',
      'content-disposition': "attachment; filename*=UTF-8''%C3%A4%20%22x%22%0D%0A.html",
      'content-security-policy': expect.stringContaining('sandbox'),
      'x-content-type-options': 'nosniff',
    })
    expect((await download(bob, artifact.id)).status).toBe(404)
    expect((await fetch(`${rig.api.url}/api/v1/artifacts/${artifact.id}/content`)).status).toBe(401)
  })

  test('keeps any bytes, up to a limit', async () => {
    const bytes = Buffer.alloc(2_000_000).map((_, index) => index % 256)
    const attach = (data: Buffer) =>
      rig.api.request('POST', '/messages', {
        thread: 'bytes',
        text: 'here',
        attachments: [{ name: 'a', data: data.toString('base64') }],
      })
    const [artifact] = await artifactsOf(rig.api, (await attach(Buffer.from(bytes))).body)
    expect(
      Buffer.from((await rig.api.ok('GET', `/artifacts/${artifact.id}`)).data, 'base64').equals(bytes),
    ).toBe(true)
    expect((await attach(Buffer.concat([bytes, bytes.subarray(0, 1)]))).status).toBe(413)
  })
})
