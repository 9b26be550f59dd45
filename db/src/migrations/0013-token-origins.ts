/**
 * Where each token came from: who minted it, or which claims of an identity provider earned it. Every column may be
 * null, because a 0.1.0 gateway goes on inserting tokens during a rolling upgrade.
 */
export const tokenOrigins: string = `
alter table turnkeep.tokens
  -- The principal that minted it.
  add column minted_by jsonb,
  -- The token with which it was minted. Null for the server's own token, and where 0.1.0 did the minting.
  add column minted_with uuid,
  -- For the token of a sign-in with OIDC: the claims of the person's latest sign-in.
  add column claims jsonb;

-- The tokens that applications minted are left out: there can be millions, and parent_id says where they came from.
update turnkeep.tokens set minted_by = (
  select actor from turnkeep.audit where target = tokens.id::text and what = 'token.created' limit 1)
where parent_id is null;
`
