import { API_PREFIX, type ArtifactRef } from '@turnkeep/contracts'
import { FileText } from 'lucide-react'
import type { ReactNode } from 'react'
import { BASE_PATH } from '../api/base-path.ts'
import { formatBytes } from '../text/format.ts'

export interface FileChipProps {
  file: { name: string; bytes: number }
  children?: ReactNode
}

export function FileChip({ file, children }: FileChipProps): ReactNode {
  return (
    <span className="flex h-8 min-w-0 max-w-64 items-center gap-1.5 rounded-md border bg-raised px-2 has-[button]:pr-0">
      <FileText className="text-soft" />
      <span className="truncate">{file.name}</span>
      <span className="shrink-0 text-soft text-xs">{formatBytes(file.bytes)}</span>
      {children}
    </span>
  )
}

/** The types that the server serves as pictures. */
const PICTURE = /^image\/(png|jpeg|gif|webp)$/

/** Files that the server holds. A click downloads one. */
export function Artifacts({ files = [] }: { files?: ArtifactRef[] }): ReactNode {
  return files.map((file) => {
    const url = `${BASE_PATH}${API_PREFIX}/artifacts/${file.id}/content`
    return (
      <a key={file.id} href={url} download className="min-w-0 rounded-md">
        {PICTURE.test(file.mediaType) ? (
          <img src={url} alt={file.name} className="h-32 min-w-16 rounded-md border object-contain" />
        ) : (
          <FileChip file={file} />
        )}
      </a>
    )
  })
}
