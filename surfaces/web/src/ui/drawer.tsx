import { Dialog } from '@base-ui/react/dialog'
import type { LucideIcon } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { IconButton } from './button.tsx'

export interface DrawerProps {
  icon: LucideIcon
  label: string
  /** For the button that opens it. */
  className?: string
  children: (close: () => void) => ReactNode
}

/** What stands beside the page on a wide screen, behind a button on a narrow one. */
export function Drawer({ icon, label, className, children }: DrawerProps): ReactNode {
  const [open, setOpen] = useState(false)
  return (
    <Dialog.Root open={open} onOpenChange={setOpen}>
      <Dialog.Trigger render={<IconButton icon={icon} label={label} className={className} />} />
      <Dialog.Portal>
        <Dialog.Backdrop className="fixed inset-0 bg-scrim" />
        <Dialog.Popup
          aria-label={label}
          className="fixed inset-y-0 left-0 w-72 bg-panel shadow-pop outline-none"
        >
          {children(() => setOpen(false))}
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  )
}
