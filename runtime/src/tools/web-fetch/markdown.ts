import { ToolRefusal } from '@turnkeep/contracts'
import { runTask, TaskFailed, type TaskOptions } from '../../pool/pool.ts'
import type { Page } from './download.ts'

export function isHtml({ contentType, body }: Page): boolean {
  if (contentType) return /^(text\/html|application\/xhtml\+xml)\b/i.test(contentType)
  return /^\s*<(!doctype html|html)/i.test(body.toString('utf8', 0, 256))
}

/** Even a small page goes to the pool, so that the main thread never loads the converter. */
export async function toMarkdown({ url, contentType, body }: Page, options: TaskOptions): Promise<string> {
  const charset = /;\s*charset="?([^\s";]+)/i.exec(contentType)?.[1]
  try {
    return await runTask('convertHtml', { body, charset, url: url.href }, options)
  } catch (error) {
    if (!(error instanceof TaskFailed)) throw error
    throw new ToolRefusal(`The page could not be turned into Markdown, because ${error.message}.`)
  }
}
