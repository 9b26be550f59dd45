/**
 * The bodies of arrivals whose signature does not cover their delivery id. This is a table and not a column of
 * `arrivals`, because building a unique index there would block every webhook while it ran.
 */
export const arrivalBodies: string = `
create table turnkeep.arrival_bodies (
  workspace_id text not null,
  webhook_id text not null,
  body_hash text not null,
  -- The id under which the body first came.
  delivery_id text not null,
  primary key (workspace_id, webhook_id, body_hash),
  unique (workspace_id, webhook_id, delivery_id),
  -- Deferred, because this row is written first: it decides which arrival a request is.
  foreign key (workspace_id, webhook_id, delivery_id)
    references turnkeep.arrivals (workspace_id, webhook_id, delivery_id)
    on delete cascade deferrable initially deferred
);
`
