/** Removes trailing slashes, so that a path can be appended. */
export const withoutEndSlash = (url: string): string => url.replace(/\/+$/, '')

/** The path that a base URL ends in, such as `/agents`. It is empty for none. */
export const basePathOf = (url: string | undefined): string =>
  url === undefined ? '' : withoutEndSlash(new URL(url).pathname)
