import { clsx } from 'clsx'
import type { ComponentProps, ReactNode } from 'react'

const TONES = {
  neutral: 'bg-hover text-soft',
  accent: 'bg-accent-wash text-accent',
  good: 'bg-good-wash text-good',
  warn: 'bg-warn-wash text-warn',
  bad: 'bg-bad-wash text-bad',
  info: 'bg-info-wash text-info',
}
export type Tone = keyof typeof TONES

export function Badge({
  tone = 'neutral',
  className,
  ...rest
}: ComponentProps<'span'> & { tone?: Tone }): ReactNode {
  const base =
    'inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded px-1.5 font-medium text-xs'
  return <span className={clsx(base, '[&_svg]:size-3', TONES[tone], className)} {...rest} />
}
