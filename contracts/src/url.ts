/** An address to which a path can be added. */
export const withoutEndSlash = (url: string): string => url.replace(/\/+$/, '')
