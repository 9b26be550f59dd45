/**
 * What has been written but is not yet the server's, kept in the browser and shared by its tabs. Text is in
 * localStorage, which is written at once, so that no reload comes between a key press and its record.
 */
import type { Attachment } from '@turnkeep/contracts'
import * as files from 'idb-keyval'
import { useSyncExternalStore } from 'react'
import { t } from '../text/index.ts'
import { toastError } from '../ui/toast.tsx'

const PREFIX = 'turnkeep.chat.'

/** It also holds what the storage had no room for. */
const values = new Map<string, unknown>()
const listeners = new Set<() => void>()
let version = 0
let hasWarned = false

function load(key: string | null): void {
  if (!key?.startsWith(PREFIX)) return
  const json = localStorage.getItem(key)
  if (json === null) values.delete(key.slice(PREFIX.length))
  else values.set(key.slice(PREFIX.length), JSON.parse(json))
}

function announce(): void {
  version++
  for (const listener of listeners) listener()
}

Object.keys(localStorage).forEach(load)
addEventListener('storage', ({ key }) => {
  load(key)
  announce()
})

/** With undefined, it forgets the key. */
export function keep(key: string, value: object | undefined): void {
  if (value) values.set(key, value)
  else values.delete(key)
  try {
    if (value) localStorage.setItem(PREFIX + key, JSON.stringify(value))
    else localStorage.removeItem(PREFIX + key)
  } catch {
    if (!hasWarned) toastError(t.chat.notKept)
    hasWarned = true
  }
  announce()
}

/** For signing out, as the next person at this browser could read what is left. */
export async function forgetAll(): Promise<void> {
  for (const key of [...values.keys()]) keep(key, undefined)
  // A browser that refuses IndexedDB has kept no files.
  await files.clear().catch(() => {})
}

// Each kind of key has one module that writes it, and so one type.
export const kept = <T>(key: string): T | undefined => values.get(key) as T | undefined

export const keptUnder = <T>(prefix: string): T[] =>
  [...values.keys()].flatMap((key) => (key.startsWith(prefix) && kept<T>(key)) || [])

function subscribe(listener: () => void): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

/** Renders again whenever anything that is kept changes. */
export function useKept(): void {
  useSyncExternalStore(subscribe, () => version)
}

/** `crypto.randomUUID` is missing on pages that are not served over HTTPS. */
export const newId = (): string => crypto.getRandomValues(new BigUint64Array(2)).join('-')

export interface KeptFile {
  id: string
  name: string
  bytes: number
}

function toBase64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.onload = () => resolve(String(reader.result).split('base64,')[1] ?? '')
    reader.onerror = () => reject(reader.error)
    reader.readAsDataURL(file)
  })
}

/** Copies the bytes, so that a message stays the same however often it is sent. */
export async function keepFile(file: File): Promise<KeptFile> {
  const [id, name] = [newId(), file.name.slice(-255)]
  const mediaType = file.type || 'application/octet-stream'
  await files.set(id, { name, mediaType, data: await toBase64(file) } satisfies Attachment)
  return { id, name, bytes: file.size }
}

export async function readFile({ id, name }: KeptFile): Promise<Attachment> {
  const attachment = await files.get<Attachment>(id)
  if (!attachment) throw new Error(t.chat.fileGone(name))
  return attachment
}

export function forgetFiles(unwanted: readonly KeptFile[]): void {
  if (unwanted.length > 0) void files.delMany(unwanted.map(({ id }) => id))
}
