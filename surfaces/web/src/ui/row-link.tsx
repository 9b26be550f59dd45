import { clsx } from 'clsx'
import type { ReactNode } from 'react'
import { Link, type LinkProps } from 'react-router'

/** A link that covers its whole row of a `Table`, or whichever positioned box it stands in. */
export function RowLink({ className, ...rest }: LinkProps): ReactNode {
  return <Link className={clsx('font-medium after:absolute after:inset-0', className)} {...rest} />
}
