// How the bundler gives the page's files to page-files.ts.
declare module "*.html" {
  const text: string;
  export default text;
}

declare module "*.css" {
  const bytes: Uint8Array;
  export default bytes;
}

declare module "*.js" {
  const bytes: Uint8Array;
  export default bytes;
}
