/** unpdf is pinned, because from 1.8 on it needs Node 22. */
import { SetupError } from '@turnkeep/contracts'
import { extractText, getDocumentProxy, getResolvedPDFJS } from 'unpdf'

async function readPages(bytes: Buffer): Promise<string[]> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 })
  try {
    return (await extractText(pdf)).text
  } finally {
    await pdf.loadingTask.destroy()
  }
}

export async function textOfPdf(path: string, bytes: Buffer): Promise<string> {
  // Loaded separately, so that a parser that fails to load is not mistaken for a damaged file.
  await getResolvedPDFJS()
  const pages = await readPages(bytes).catch((error: unknown) => {
    const isLocked = error instanceof Error && error.name === 'PasswordException'
    const problem = isLocked
      ? 'It needs a password: save a copy without one.'
      : 'It is damaged, or is no PDF.'
    throw new SetupError(`${path}: ${problem}`)
  })
  const text = pages.join('\n\n')
  if (text.trim() === '')
    throw new SetupError(`${path}: It holds no text. If it is a scan, run OCR on it first.`)
  return text
}
