import { Dialog as Base } from '@base-ui/react/dialog'
import { clsx } from 'clsx'
import { X } from 'lucide-react'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { Button, IconButton } from './button.tsx'
import { InlineError } from './states.tsx'

export interface DialogProps {
  title: string
  description?: string
  wide?: boolean
  onClose: () => void
  children?: ReactNode
}

/** It is open for as long as it is rendered. */
export function Dialog({ title, description, wide, onClose, children }: DialogProps): ReactNode {
  return (
    <Base.Root open onOpenChange={onClose} disablePointerDismissal>
      <Base.Portal>
        <Base.Backdrop className="fixed inset-0 bg-scrim" />
        <Base.Viewport className="fixed inset-0 flex items-start justify-center overflow-y-auto p-3 sm:py-[10vh]">
          <Base.Popup
            className={clsx(
              'relative flex w-full flex-col gap-4 rounded-xl border bg-panel p-5 shadow-pop outline-none',
              wide ? 'max-w-3xl' : 'max-w-lg',
            )}
          >
            <div className="wrap-anywhere pr-8">
              <Base.Title className="font-semibold text-base">{title}</Base.Title>
              {description && <Base.Description className="mt-1 text-soft">{description}</Base.Description>}
            </div>
            {children}
            <IconButton
              icon={X}
              label={t.ui.close}
              onClick={onClose}
              className="absolute top-3.5 right-3.5"
            />
          </Base.Popup>
        </Base.Viewport>
      </Base.Portal>
    </Base.Root>
  )
}

export interface FormDialogProps extends DialogProps {
  /** The words on the button that submits. */
  submit: string
  danger?: boolean
  /** From `useWrite` with `inlineError`. */
  write: { isPending: boolean; error: Error | null }
  onSubmit: () => void
}

/** A form, or without children a confirmation. */
export function FormDialog({
  submit,
  danger,
  write,
  onSubmit,
  children,
  ...dialog
}: FormDialogProps): ReactNode {
  return (
    <Dialog {...dialog}>
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault()
          event.stopPropagation()
          onSubmit()
        }}
      >
        {children}
        <InlineError error={write.error} />
        <div className="flex justify-end gap-2">
          <Button onClick={dialog.onClose}>{t.ui.cancel}</Button>
          <Button type="submit" variant={danger ? 'danger' : 'primary'} busy={write.isPending}>
            {submit}
          </Button>
        </div>
      </form>
    </Dialog>
  )
}
