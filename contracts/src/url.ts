/** Removes trailing slashes, so that a path can be appended. */
export const withoutEndSlash = (url: string): string => url.replace(/\/+$/, '')
