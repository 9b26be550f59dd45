import type { QueueMode } from '@turnkeep/contracts'
import { ArrowUp, CornerDownRight, Paperclip, Square, X } from 'lucide-react'
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react'
import { t } from '../text/index.ts'
import { Button, IconButton } from '../ui/button.tsx'
import { toastError } from '../ui/toast.tsx'
import { type Draft, draftAt, editDraft, NO_DRAFT, type Place } from './draft.ts'
import { FileChip } from './files.tsx'
import { forgetFiles, type KeptFile, keepFile, useKept } from './kept.ts'

/** No config allows more. The server names its own limit, if that is lower. */
const MAX_FILES = 20
const MAX_BYTES = 16 * 2 ** 20

const isTouch = (): boolean => matchMedia('(pointer: coarse)').matches

async function attach(place: Place, added: File[]): Promise<void> {
  const sizes = [...draftAt(place).files.map(({ bytes }) => bytes), ...added.map(({ size }) => size)]
  if (sizes.length > MAX_FILES || sizes.reduce((sum, size) => sum + size, 0) > MAX_BYTES)
    throw new Error(t.chat.tooMuch)
  const files = await Promise.all(added.map(keepFile))
  editDraft(place, { files: [...draftAt(place).files, ...files] })
}

export interface ComposerProps {
  place: Place
  placeholder: string
  /** Whether a turn is live that a message could steer. */
  canSteer: boolean
  onSend: (draft: Draft, mode?: QueueMode) => void
  /** Given while there is a turn that the reader may stop. */
  onStop: (() => void) | undefined
  /** Stands beside the button that attaches. */
  children?: ReactNode
}

export function Composer({
  place,
  placeholder,
  canSteer,
  onSend,
  onStop,
  children,
}: ComposerProps): ReactNode {
  useKept()
  const draft = draftAt(place)
  const [reading, setReading] = useState(0)
  const canSend = reading === 0 && (draft.text.trim() !== '' || draft.files.length > 0)
  const [box, picker] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLInputElement>(null)]

  useEffect(() => {
    if (!isTouch()) box.current?.focus()
  }, [place.conversationId])

  function submit(mode?: QueueMode): void {
    if (!canSend) return
    onSend({ ...draft, text: draft.text.trim() }, mode)
    editDraft(place, NO_DRAFT)
    box.current?.focus()
  }

  function add(files: FileList | null, event?: { preventDefault(): void }): void {
    if (!files?.length) return
    event?.preventDefault()
    setReading((count) => count + 1)
    attach(place, [...files])
      .catch(toastError)
      .finally(() => setReading((count) => count - 1))
  }

  function remove(file: KeptFile): void {
    editDraft(place, { files: draft.files.filter((other) => other !== file) })
    forgetFiles([file])
  }

  function onKeyDown(event: KeyboardEvent): void {
    // Enter also confirms a word in an input method. Safari says so only by the key's code.
    const isComposing = event.nativeEvent.isComposing || event.keyCode === 229
    if (event.key !== 'Enter' || event.shiftKey || isComposing || isTouch()) return
    event.preventDefault()
    submit(canSteer && (event.ctrlKey || event.metaKey) ? 'steer' : undefined)
  }

  return (
    <form
      className="rounded-xl border border-edge bg-raised has-[textarea:focus]:border-accent"
      onSubmit={(event) => {
        event.preventDefault()
        submit()
      }}
      onDragOver={(event) => event.dataTransfer.types.includes('Files') && event.preventDefault()}
      onDrop={(event) => add(event.dataTransfer.files, event)}
    >
      <div className="flex flex-wrap gap-1.5 px-2 pt-2 empty:hidden">
        {draft.files.map((file) => (
          <FileChip key={file.id} file={file}>
            <IconButton small icon={X} label={t.chat.remove(file.name)} onClick={() => remove(file)} />
          </FileChip>
        ))}
      </div>
      <textarea
        ref={box}
        aria-label={t.chat.message}
        placeholder={placeholder}
        value={draft.text}
        onChange={(event) => editDraft(place, { text: event.target.value })}
        onKeyDown={onKeyDown}
        onPaste={(event) => event.clipboardData.getData('text') || add(event.clipboardData.files, event)}
        className="field-sizing-content block max-h-[35dvh] w-full resize-none px-3.5 pt-3 pb-1 pointer-coarse:text-[16px] text-base outline-none"
      />
      <div className="flex items-center gap-1.5 p-1.5">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            add(target.files)
            target.value = ''
          }}
        />
        <IconButton icon={Paperclip} label={t.chat.attach} onClick={() => picker.current?.click()} />
        {children}
        <span className="flex-1" />
        {canSteer && canSend && (
          <Button icon={CornerDownRight} title={t.chat.steerHint} onClick={() => submit('steer')}>
            {t.chat.steer}
          </Button>
        )}
        {onStop && (
          <Button icon={Square} onClick={onStop}>
            {t.chat.stop}
          </Button>
        )}
        <IconButton type="submit" variant="primary" icon={ArrowUp} label={t.chat.send} disabled={!canSend} />
      </div>
    </form>
  )
}
