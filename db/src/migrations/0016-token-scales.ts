/** How each model counts tokens, as its reports have shown. */
export const tokenScales: string = `
-- The model counts between low and high tokens for each one that is estimated at three bytes. It is kept by workspace,
-- because the count also depends on the kind of text.
create table turnkeep.token_scales (
  workspace_id text not null,
  model text not null,
  low double precision not null,
  high double precision not null,
  primary key (workspace_id, model)
);
`
