/** The groups of a surface that the config names, and that a person was last found not to be in. Null if none are known. */
export const groupAbsences: string = `
alter table turnkeep.identities add column not_in_groups text[];
`
