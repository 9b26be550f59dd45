import type { UseInfiniteQueryResult } from '@tanstack/react-query'
import { clsx } from 'clsx'
import type { ReactNode } from 'react'
import { Scroller } from './page.tsx'
import { Loaded, More } from './states.tsx'

export interface Column<Row> {
  header: string
  cell: (row: Row) => ReactNode
  /** For numbers and buttons. */
  right?: boolean
  /** Left out on a phone. */
  wideOnly?: boolean
  className?: string
}

export interface TableProps<Row> {
  label: string
  columns: Column<Row>[]
  rows: readonly Row[]
  keyOf: (row: Row) => string
  /** Shown in place of a table without rows. */
  empty: ReactNode
}

export function Table<Row>({ label, columns, rows, keyOf, empty }: TableProps<Row>): ReactNode {
  if (rows.length === 0) return <div className="flex rounded-lg border">{empty}</div>
  const classesOf = ({ right, wideOnly, className }: Column<Row>): string =>
    clsx('px-3 py-2', right ? 'text-right tabular-nums' : 'text-left', wideOnly && 'max-md:hidden', className)
  return (
    <Scroller label={label} className="shrink-0 rounded-lg border">
      <table aria-label={label} className="w-full">
        <thead className="whitespace-nowrap bg-sunken text-soft text-xs">
          <tr>
            {columns.map((column) => (
              <th key={column.header} scope="col" className={clsx('font-medium', classesOf(column))}>
                {column.header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} className="relative border-t hover:bg-sunken">
              {columns.map((column) => (
                <td key={column.header} className={classesOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  )
}

export interface PagedTableProps<Row> extends Omit<TableProps<Row>, 'rows'> {
  list: UseInfiniteQueryResult<Row[]>
}

export function PagedTable<Row>({ list, ...table }: PagedTableProps<Row>): ReactNode {
  return (
    <>
      <Loaded query={list}>{(rows) => <Table rows={rows} {...table} />}</Loaded>
      <More list={list} />
    </>
  )
}
