import { clsx } from 'clsx'
import { LoaderCircle, type LucideIcon } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import { Link, type LinkProps } from 'react-router'

const VARIANTS = {
  primary: 'bg-accent text-on-accent hover:brightness-110',
  plain: 'border border-edge bg-raised hover:bg-hover',
  quiet: 'text-soft hover:bg-hover hover:text-ink',
  danger: 'border border-edge bg-raised text-bad hover:bg-bad-wash',
}

interface Look {
  variant?: keyof typeof VARIANTS
  small?: boolean
  icon?: LucideIcon
}

const BASE =
  'inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium disabled:pointer-events-none disabled:opacity-50'

const classesOf = ({ variant = 'plain', small }: Look, className?: string): string =>
  clsx(BASE, VARIANTS[variant], small ? 'h-7 px-2 text-xs' : 'h-8 px-3 pointer-coarse:h-10', className)

/** `busy` shows that its work is under way, and keeps it from being pressed again. */
export type ButtonProps = ComponentProps<'button'> & Look & { busy?: boolean }

export function Button(props: ButtonProps): ReactNode {
  const { variant, small, icon: Icon, busy, disabled, className, children, ...rest } = props
  return (
    <button type="button" disabled={disabled || busy} className={classesOf(props, className)} {...rest}>
      {busy ? <LoaderCircle className="motion-safe:animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  )
}

export function ButtonLink(props: LinkProps & Look): ReactNode {
  const { variant, small, icon: Icon, className, children, ...rest } = props
  return (
    <Link className={classesOf(props, className)} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  )
}

export type IconButtonProps = ComponentProps<'button'> & Look & { icon: LucideIcon; label: string }

export function IconButton(props: IconButtonProps): ReactNode {
  const { icon: Icon, label, variant = 'quiet', small, className, ...rest } = props
  const size = small ? 'size-7' : 'size-8 pointer-coarse:size-10'
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={clsx(BASE, VARIANTS[variant], size, className)}
      {...rest}
    >
      <Icon />
    </button>
  )
}
