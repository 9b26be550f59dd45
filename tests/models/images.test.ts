import { randomBytes } from 'node:crypto'
import sharp from 'sharp'
import { beforeEach, expect, test } from 'vitest'
import { eitherDatabase } from '../rig/either-database.ts'
import { useNode } from '../rig/in-process.ts'
import type { ModelCall } from '../rig/model-server.ts'

const rig = useNode(eitherDatabase, () => ({
  provider: { retries: 0, models: { sees: { accepts: ['image'], contextWindow: 200_000 } } },
  agents: { sees: { model: 'local/sees' }, blind: { model: 'local/blind' } },
}))

const plain = (width: number, height: number) =>
  sharp({ create: { width, height, channels: 3, background: 'teal' } })
const attach = (name: string, mediaType: string, data: Buffer) => ({
  name,
  mediaType,
  data: data.toString('base64'),
})
const png = async (name: string, width = 10) =>
  attach(name, 'image/png', await plain(width, 10).png().toBuffer())

function imagesIn({ raw }: ModelCall) {
  const urls = JSON.stringify(raw).matchAll(/data:([\w/]+);base64,([^"]+)/g)
  return Promise.all(
    [...urls].map(async ([, label, base64]) => {
      const { format, width, height, size } = await sharp(Buffer.from(base64, 'base64')).metadata()
      return { label, format, width, height, size }
    }),
  )
}

const lastImages = () => imagesIn(rig.model.calls.at(-1))
const noticesOf = async (turn) =>
  (await rig.api.events(turn)).flatMap(({ type, data }) => (type === 'notice' ? data.text : []))
const refuseIf = (status: number, isBad: (images) => boolean) =>
  rig.model.otherwise(async (call) =>
    isBad(await imagesIn(call)) ? call.refuse(status) : call.reply('Yes.'),
  )

beforeEach(() => refuseIf(400, () => false))

test('an image is typed by its bytes, turned upright and scaled', async () => {
  const noise = sharp(randomBytes(2600 * 1700 * 3), { raw: { width: 2600, height: 1700, channels: 3 } })
  const photo = await noise.jpeg({ quality: 95 }).withMetadata({ orientation: 6 }).toBuffer()
  expect(photo.length).toBeGreaterThan(4_000_000)
  const attachments = [
    attach('page.png', 'image/png', await plain(1280, 9000).png().toBuffer()),
    attach('photo.jpg', 'image/jpg', photo),
    attach('wrong.webp', 'image/webp', await plain(30, 20).png().toBuffer()),
    attach('unlabelled', 'application/octet-stream', await plain(30, 20).webp().toBuffer()),
    attach('moving.gif', 'image/gif', await plain(30, 20).gif().toBuffer()),
  ]
  const turn = await rig.api.ask('Look', { agent: 'sees', attachments })
  const [page, upright, ...small] = await lastImages()
  expect(page).toMatchObject({ label: 'image/png', format: 'png', width: 284, height: 2000 })
  expect([upright.label, upright.format, upright.height > upright.width, upright.size <= 600_000]).toEqual([
    'image/jpeg',
    'jpeg',
    true,
    true,
  ])
  expect(small).toMatchObject(Array(3).fill({ label: 'image/png', format: 'png', width: 30 }))
  expect(await noticesOf(turn)).toEqual([])
})

test('the sender and the model are told, once, of an image that cannot go', async () => {
  const whole = await plain(3000, 3000).png().toBuffer()
  const attachments = [
    attach('cut.png', 'image/png', whole.subarray(0, 200)),
    attach(
      'drawing.png',
      'image/png',
      Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'),
    ),
    await png('good.png'),
  ]
  await rig.api.ask('Look', { agent: 'sees', thread: 'bad', attachments })
  const turn = await rig.api.ask('And now?', { agent: 'sees', thread: 'bad' })
  const damaged = '"cut.png" is not shown to the model, because it is damaged.'
  expect(await noticesOf(turn)).toEqual([
    `${damaged}\n"drawing.png" is not shown to the model, because it is not a PNG, JPEG, GIF, WebP, TIFF or AVIF image.`,
  ])
  expect(JSON.stringify(rig.model.calls.at(-1).raw)).toContain(JSON.stringify(damaged).slice(1, -1))
  expect(await lastImages()).toHaveLength(1)

  const unseen = await rig.api.ask('Look', { agent: 'blind', attachments: [await png('a.png')] })
  expect(await noticesOf(unseen)).toEqual([
    '"a.png" is not shown to the model, because this agent’s model takes no images.',
  ])
})

test('a provider that takes only a few images gets the newest, and is not refused again for the others', async () => {
  refuseIf(400, (images) => images.length > 2)
  const options = { agent: 'sees', thread: 'many' }
  for (const width of [11, 12, 13])
    await rig.api.ask('Look', { ...options, attachments: [await png(`${width}.png`, width)] })
  const before = rig.model.calls.length
  const turn = await rig.api.ask('Look', { ...options, attachments: [await png('14.png', 14)] })
  expect([rig.model.calls.length - before, await lastImages()]).toMatchObject([
    1,
    [{ width: 13 }, { width: 14 }],
  ])
  expect(await noticesOf(turn)).toEqual([expect.stringMatching(/^"11.png" .* refused .*\n"12.png"/)])
})

test('one image that a provider refuses does not cost the earlier ones', async () => {
  refuseIf(400, (images) => images.some(({ width }) => width === 1))
  const options = { agent: 'sees', thread: 'one' }
  await rig.api.ask('Look', { ...options, attachments: [await png('good.png')] })
  expect((await rig.api.ask('Look', { ...options, attachments: [await png('thin.png', 1)] })).reply).toBe(
    'Yes.',
  )
  expect(await lastImages()).toMatchObject([{ width: 10 }])
})

test('a refusal that does not come again costs no image', async () => {
  let calls = 0
  refuseIf(400, () => calls++ === 0)
  await rig.api.ask('Look', { agent: 'sees', attachments: [await png('a.png')] })
  expect(await lastImages()).toHaveLength(1)
})

test('a server that breaks on an image fails one turn, not all later ones', async () => {
  refuseIf(500, (images) => images.length > 0)
  const options = { agent: 'sees', thread: 'breaks' }
  const first = await rig.api.settled(
    await rig.api.send('Look', { ...options, attachments: [await png('a.png')] }),
  )
  expect(first.error.code).toBe('model_unavailable')
  expect((await rig.api.ask('Well?', options)).reply).toBe('Yes.')
})
