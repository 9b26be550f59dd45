import { hasPostgres } from '../rig/databases.ts'

/** For what does not depend on the database: the one that starts faster. */
export const eitherDatabase = hasPostgres ? 'postgres' : 'embedded'
