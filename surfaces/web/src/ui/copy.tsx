import { Copy } from 'lucide-react'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { IconButton } from './button.tsx'
import { toast, toastError } from './toast.tsx'

/** A page that is served over plain HTTP has no clipboard. */
async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text)
    toast(t.ui.copied)
  } catch {
    toastError(t.ui.copyFailed)
  }
}

export function CopyButton({ text, className }: { text: string; className?: string }): ReactNode {
  return (
    <IconButton small icon={Copy} label={t.ui.copy} className={className} onClick={() => void copy(text)} />
  )
}
