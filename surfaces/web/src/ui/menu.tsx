import { Menu as Base } from '@base-ui/react/menu'
import { clsx } from 'clsx'
import { Check, type LucideIcon } from 'lucide-react'
import type { ReactElement, ReactNode } from 'react'

const ITEM =
  'flex h-8 cursor-default items-center gap-2 rounded-md px-2 outline-none data-highlighted:bg-hover data-disabled:opacity-50 pointer-coarse:h-10'

/** `trigger` is a button. */
export function Menu({ trigger, children }: { trigger: ReactElement; children: ReactNode }): ReactNode {
  return (
    <Base.Root>
      <Base.Trigger render={trigger} />
      <Base.Portal>
        <Base.Positioner sideOffset={4} align="end">
          <Base.Popup className="max-h-(--available-height) min-w-48 overflow-y-auto rounded-lg border bg-raised p-1 shadow-pop outline-none">
            {children}
          </Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  )
}

export interface MenuItemProps {
  icon?: LucideIcon
  danger?: boolean
  disabled?: boolean
  onClick: () => void
  children: ReactNode
}

export function MenuItem({ icon: Icon, danger, children, ...rest }: MenuItemProps): ReactNode {
  return (
    <Base.Item className={clsx(ITEM, danger && 'text-bad')} {...rest}>
      {Icon && <Icon className={clsx(!danger && 'text-soft')} />}
      {children}
    </Base.Item>
  )
}

export function MenuSeparator(): ReactNode {
  return <Base.Separator className="my-1 h-px bg-line" />
}

export interface MenuChoiceProps<Value extends string> {
  label: string
  /** The words for each value. */
  options: Record<Value, string>
  value: Value
  onChange: (value: Value) => void
}

export function MenuChoice<Value extends string>(props: MenuChoiceProps<Value>): ReactNode {
  return (
    <Base.RadioGroup value={props.value} onValueChange={(value) => props.onChange(value)}>
      <Base.GroupLabel className="px-2 py-1 text-soft text-xs">{props.label}</Base.GroupLabel>
      {Object.entries<string>(props.options).map(([value, words]) => (
        <Base.RadioItem key={value} value={value} closeOnClick className={ITEM}>
          {words}
          <Base.RadioItemIndicator className="ml-auto">
            <Check />
          </Base.RadioItemIndicator>
        </Base.RadioItem>
      ))}
    </Base.RadioGroup>
  )
}
