import { Toast } from '@base-ui/react/toast'
import { CircleAlert, CircleCheck, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { t } from '../text/index.ts'
import { IconButton } from './button.tsx'
import { describeError } from './states.tsx'

const manager = Toast.createToastManager()

export function toast(title: string): void {
  manager.add({ title })
}

export function toastError(error: unknown): void {
  manager.add({ title: describeError(error), type: 'error', timeout: 10_000 })
}

function ToastList(): ReactNode {
  return Toast.useToastManager().toasts.map((one) => (
    <Toast.Root
      key={one.id}
      toast={one}
      className="flex items-center gap-2 rounded-lg border bg-raised py-1.5 pr-1.5 pl-3 shadow-pop data-limited:hidden"
    >
      {one.type === 'error' ? <CircleAlert className="text-bad" /> : <CircleCheck className="text-good" />}
      <Toast.Title render={<p />} className="wrap-anywhere flex-1" />
      <Toast.Close aria-hidden={false} render={<IconButton icon={X} label={t.ui.close} small />} />
    </Toast.Root>
  ))
}

export function Toasts(): ReactNode {
  return (
    <Toast.Provider toastManager={manager}>
      <Toast.Viewport
        aria-label={t.ui.notifications}
        className="fixed right-4 bottom-4 z-10 flex w-88 max-w-[calc(100vw-2rem)] flex-col-reverse gap-2"
      >
        <ToastList />
      </Toast.Viewport>
    </Toast.Provider>
  )
}
