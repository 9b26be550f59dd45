/** How many tokens each model holds, as its provider has shown. */
export const learnedWindows: string = `
-- window_tokens counts until window_until, or for good if that is null.
alter table turnkeep.token_scales add column window_tokens integer, add column window_until timestamptz;
`
