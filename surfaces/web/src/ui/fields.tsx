import { Field as Base } from '@base-ui/react/field'
import { Switch as BaseSwitch } from '@base-ui/react/switch'
import { clsx } from 'clsx'
import { Search } from 'lucide-react'
import { type ComponentProps, type ReactNode, useEffect, useEffectEvent, useState } from 'react'

// Phones zoom in on a control whose text is smaller than 16px.
const CONTROL =
  'min-w-0 rounded-md border border-edge bg-raised px-2.5 -outline-offset-1 disabled:opacity-50 pointer-coarse:text-[16px]'
const LINE = 'h-8 pointer-coarse:h-10'

export interface FieldProps {
  label: string
  hint?: ReactNode
  error?: string
  className?: string
  /** One `Input`, `Textarea` or `Select`. */
  children: ReactNode
}

export function Field({ label, hint, error, className, children }: FieldProps): ReactNode {
  return (
    <Base.Root invalid={Boolean(error)} className={clsx('flex min-w-0 flex-col gap-1', className)}>
      <Base.Label className="font-medium">{label}</Base.Label>
      {children}
      {hint && <Base.Description className="text-soft text-xs">{hint}</Base.Description>}
      <Base.Error match={Boolean(error)} className="text-bad text-xs">
        {error}
      </Base.Error>
    </Base.Root>
  )
}

export function Input({ className, ...rest }: ComponentProps<'input'>): ReactNode {
  return <Base.Control className={clsx(CONTROL, LINE, className)} {...rest} />
}

export function Textarea({ className, ...rest }: ComponentProps<'textarea'>): ReactNode {
  return (
    <Base.Control render={<textarea rows={3} {...rest} />} className={clsx(CONTROL, 'py-1.5', className)} />
  )
}

/** The browser's own, with `<option>` children. */
export function Select({ className, ...rest }: ComponentProps<'select'>): ReactNode {
  return <Base.Control render={<select {...rest} />} className={clsx(CONTROL, LINE, className)} />
}

export interface ToggleProps {
  label: string
  checked: boolean
  disabled?: boolean
  onChange: (checked: boolean) => void
}

export function Checkbox({ label, onChange, ...rest }: ToggleProps): ReactNode {
  return (
    <label className="flex items-center gap-2">
      <input
        type="checkbox"
        className="size-4 accent-accent"
        onChange={(event) => onChange(event.target.checked)}
        {...rest}
      />
      {label}
    </label>
  )
}

export function Switch({ label, onChange, ...rest }: ToggleProps): ReactNode {
  return (
    <Base.Root className="flex items-center gap-2">
      <BaseSwitch.Root
        onCheckedChange={(checked) => onChange(checked)}
        className="flex h-5 w-9 shrink-0 cursor-pointer rounded-full bg-edge p-0.5 data-checked:bg-accent data-disabled:opacity-50"
        {...rest}
      >
        <BaseSwitch.Thumb className="size-4 rounded-full bg-panel transition-transform data-checked:translate-x-4" />
      </BaseSwitch.Root>
      <Base.Label>{label}</Base.Label>
    </Base.Root>
  )
}

const TYPING_PAUSE_MS = 200

export interface SearchBoxProps {
  label: string
  initial?: string
  className?: string
  /** Called once the typing pauses. */
  onSearch: (text: string) => void
}

export function SearchBox({ label, initial = '', className, onSearch }: SearchBoxProps): ReactNode {
  const [typed, setTyped] = useState<string>()
  const search = useEffectEvent(onSearch)
  useEffect(() => {
    if (typed === undefined) return undefined
    const timer = setTimeout(() => search(typed.trim()), TYPING_PAUSE_MS)
    return () => clearTimeout(timer)
  }, [typed])
  return (
    <div className={clsx('relative flex min-w-0 items-center', className)}>
      <Search className="pointer-events-none absolute left-2.5 size-3.5 text-soft" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        value={typed ?? initial}
        onChange={(event) => setTyped(event.target.value)}
        className={clsx(CONTROL, LINE, 'w-full pl-8')}
      />
    </div>
  )
}
