/** A new table must not keep a person's words by oversight. */
import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'

const db = new URL('../../db/', import.meta.url)
const read = (path: string) => readFileSync(new URL(path, db), 'utf8')

/** The tables that no statement in `db/src/erasure/` changes by name, by the reason why none needs to. */
const EXEMPT = {
  'Erasure deletes the person’s memories through the search index.': [
    'embeddings',
    'items',
    'postings',
    'shelves',
    'terms',
  ],
  'Erasure disables the person first, which deletes their rows.': ['connection_links', 'connections'],
  'Its rows are deleted with their schedule.': ['schedule_runs'],
  'It belongs to the team, not to whoever added it.': [
    'configs',
    'documents',
    'frames',
    'webhooks',
    'workspaces',
  ],
  'It holds ids, hashes, counts and times, but nobody’s words.': [
    'arrival_bodies',
    'arrivals',
    'calls',
    'connection_requests',
    'heard',
    'message_stops',
    'places',
    'root_turns',
    'sessions',
    'spending',
    'token_scales',
    'tickets',
    'turn_stops',
  ],
  'It names sites, webhooks and tools, and lasts as long as the files that it describes.': ['folder_marks'],
  'It is about the system’s own state.': ['alerts', 'executors', 'hold', 'listeners', 'migrations', 'nodes'],
}

test('each table is erased from, or is exempt for a stated reason', () => {
  const tables = [...read('schema.sql').matchAll(/^CREATE TABLE turnkeep\.(\w+)/gm)].map(([, name]) => name)
  const erasure = readdirSync(new URL('src/erasure/', db))
    .map((file) => read(`src/erasure/${file}`))
    .join('\n')
  const changes = erasure.matchAll(/(?:update |delete from |updateTable\('|deleteFrom\(')(\w+)/g)
  const changed = new Set([...changes].map(([, name]) => name))
  expect(tables.filter((name) => !changed.has(name)).sort()).toEqual(Object.values(EXEMPT).flat().sort())
})
