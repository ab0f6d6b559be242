export const WINDOWS = process.platform === 'win32';

/** Bun and Deno have no libuv, and no sockets that adopt a descriptor. */
export const HAS_LIBUV = process.versions.bun === undefined && process.versions.deno === undefined;
