/**
 * Makes an image one that every provider takes, however many others go with it. So a prompt need not change when more
 * images come, or when a fallback answers. Anthropic sets the size: 2,000 pixels a side once a request has more than 20
 * images. xAI and llama.cpp set the formats.
 */
import type { Sharp } from 'sharp'
import { typeOfBytes } from './signatures.ts'

const MAX_SIDE = 2000
export const MAX_IMAGE_BYTES = 600_000
const MAX_PIXELS = 120_000_000
const TIMEOUT_SECONDS = 20

/** Tried in order, until the result is small enough. PNG keeps a screenshot's text sharp. */
const ENCODINGS = [
  { format: 'png', side: MAX_SIDE },
  { format: 'jpeg', side: MAX_SIDE },
  { format: 'jpeg', side: 1400 },
  { format: 'jpeg', side: 800 },
] as const

export interface FittedImage {
  mediaType: string
  data: Uint8Array
}

/** `problem` is a clause that can follow "because". */
export type Fitting = FittedImage | { problem: string }

function encode(image: Sharp, { format, side }: (typeof ENCODINGS)[number]): Promise<Buffer> {
  const scaled = image.clone().resize(side, side, { fit: 'inside', withoutEnlargement: true })
  return (format === 'png' ? scaled.png() : scaled.flatten({ background: 'white' }).jpeg()).toBuffer()
}

async function decodeAndScale(data: Uint8Array, mediaType: string): Promise<Fitting> {
  const { default: sharp } = await import('sharp')
  sharp.cache(false)
  const image = sharp(data, { autoOrient: true, failOn: 'error', limitInputPixels: false })
  const { width, height, orientation = 1, space } = await image.metadata()
  if (width * height > MAX_PIXELS) return { problem: `it has more than ${MAX_PIXELS / 1e6} million pixels` }
  const isPlain = /png|jpeg/.test(mediaType) && orientation === 1 && space !== 'cmyk'
  if (isPlain && Math.max(width, height) <= MAX_SIDE && data.length <= MAX_IMAGE_BYTES)
    return { mediaType, data }
  for (const encoding of ENCODINGS.slice(mediaType === 'image/jpeg' ? 1 : 0)) {
    const encoded = await encode(image.timeout({ seconds: TIMEOUT_SECONDS }), encoding)
    if (encoded.length <= MAX_IMAGE_BYTES) return { mediaType: `image/${encoding.format}`, data: encoded }
  }
  return { problem: 'it could not be made small enough' }
}

/** Never rejects. Of an animation, the first frame is taken. */
export async function fitImage(data: Uint8Array): Promise<Fitting> {
  const mediaType = typeOfBytes(data)
  // The library would also render SVG and other formats that nobody should have it read for a stranger.
  if (!mediaType?.startsWith('image/') || mediaType === 'image/heic')
    return { problem: 'it is not a PNG, JPEG, GIF, WebP, TIFF or AVIF image' }
  return decodeAndScale(data, mediaType).catch((error) => ({
    problem: /timeout/.test(String(error)) ? 'scaling it took too long' : 'it is damaged',
  }))
}
