/** A file's label is often wrong, and providers refuse one that does not match. These formats are known by their start. */

const SIGNATURES: [RegExp, string][] = [
  [/^\x89PNG\r\n/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8[79]a/, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
  [/^(II\*\0|MM\0\*)/, 'image/tiff'],
  [/^.{4}ftypavi[fs]/s, 'image/avif'],
  [/^.{4}ftyphei[cx]/s, 'image/heic'],
  [/^%PDF-/, 'application/pdf'],
]

/** The media type of an image or a PDF. Undefined for anything else. */
export function typeOfBytes(data: Uint8Array): string | undefined {
  const start = String.fromCharCode(...data.subarray(0, 12))
  return SIGNATURES.find(([signature]) => signature.test(start))?.[1]
}
