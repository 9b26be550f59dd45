/**
 * Memories and the passages of documents are both items, and share one search. An item stands on a shelf:
 * one agent's memories for one audience, or one collection. A search names shelves, so it can neither find
 * nor be ranked by anything else. A shelf's row is the lock for its items, terms, postings and documents.
 * An item's text never changes, and an item that goes is deleted with all that was derived from it.
 */
export const memory: string = `
create table turnkeep.shelves (
  id integer generated always as identity primary key,
  workspace_id text not null references turnkeep.workspaces,
  kind text not null check (kind in ('memory', 'knowledge')),
  -- The agent or the collection.
  name text not null,
  audience text not null,
  items integer not null default 0,
  -- The sum of its items' lengths in terms.
  length double precision not null default 0,
  unique (workspace_id, kind, name, audience)
);

create table turnkeep.documents (
  id uuid primary key default gen_random_uuid(),
  workspace_id text not null,
  shelf_id integer not null references turnkeep.shelves,
  name text not null,
  characters integer not null,
  updated_at timestamptz(3) not null default now(),
  unique (shelf_id, name)
);
create index documents_newest on turnkeep.documents (workspace_id, updated_at, id);

create table turnkeep.items (
  id uuid primary key default gen_random_uuid(),
  -- Half the size of the id, for postings, and in the order of writing.
  number bigint generated always as identity unique,
  workspace_id text not null,
  shelf_id integer not null references turnkeep.shelves,
  document_id uuid references turnkeep.documents,
  source jsonb,
  text text not null,
  digest text not null,
  terms text[] collate "C" not null,
  -- The model that has embedded it, the time before which no node tries, and why the model refused it.
  embedded_by text collate "C" not null default '',
  embed_after timestamptz(3) not null default '-infinity',
  embed_error text,
  created_at timestamptz(3) not null default now(),
  check ((document_id is null) <> (source is null))
);
create unique index one_of_each_memory on turnkeep.items (shelf_id, digest) where document_id is null;
create unique index one_of_each_passage on turnkeep.items (document_id, digest) where document_id is not null;
create index memories_newest on turnkeep.items (shelf_id, created_at, id) where document_id is null;
create index items_to_embed on turnkeep.items (embedded_by, embed_after);

-- How many of a shelf's items hold each term.
create table turnkeep.terms (
  shelf_id integer not null,
  term text collate "C" not null,
  items integer not null,
  primary key (shelf_id, term)
);

-- Which items hold a term, and how often. The shortest come first, because a term counts most in them.
create table turnkeep.postings (
  item bigint not null,
  shelf_id integer not null,
  length integer not null,
  times integer not null,
  term text collate "C" not null
);
create unique index postings_of_term on turnkeep.postings (shelf_id, term, length, item desc) include (times);

create table turnkeep.embeddings (
  item_id uuid primary key references turnkeep.items on delete cascade,
  shelf_id integer not null,
  model text not null,
  dimensions integer not null,
  -- The more bits two sketches share, the closer their vectors are.
  sketch bit varying not null,
  -- Of length 1.
  vector real[] not null
);
alter table turnkeep.embeddings alter sketch set storage plain, alter vector set storage external;
create index embeddings_of_shelf on turnkeep.embeddings (shelf_id);
`
