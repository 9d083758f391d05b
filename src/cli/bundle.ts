/** The built Worker. It lies beside the built command, of which this module is a part. */
export const BUNDLE = new URL("worker.js", import.meta.url);
/** The same Worker, with what `serve` adds. */
export const SERVED_BUNDLE = new URL("served.js", import.meta.url);
