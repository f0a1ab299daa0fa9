import { readFileSync } from 'node:fs';
import { Hono } from 'hono';
import { etag } from 'hono/etag';

const SHELL = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>trawl</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/ui.css">
<script type="module" src="/ui.js"></script>
<body><noscript>This page needs JavaScript. The API is described at /api/openapi.json.</noscript></body>
</html>
`;

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#2a58d0"/>
<path d="M5 10l9 9M10 5l9 9M14 5l-9 9M19 10l-9 9" stroke="#fff" stroke-width="1.8" stroke-linecap="round"/></svg>`;

/** The build puts them beside every other file of dist/. */
const built = (name: string): string => readFileSync(new URL(name, import.meta.url), 'utf8');

/** The UI's few files, by name. They hold no data, so they need no token. */
export function uiRoutes(): Hono {
  const files: [path: string, type: string, text: string][] = [
    ['/ui.js', 'text/javascript', built('ui.js')],
    ['/ui.css', 'text/css', built('ui.css')],
    ['/icon.svg', 'image/svg+xml', ICON],
    ['/', 'text/html', SHELL],
    ['/new', 'text/html', SHELL],
    ['/crawls/*', 'text/html', SHELL],
  ];
  const routes = new Hono();
  for (const [path, type, text] of files) {
    const headers = { 'Content-Type': `${type}; charset=utf-8`, 'Cache-Control': 'no-cache' };
    routes.get(path, etag(), (c) => c.body(text, 200, headers));
  }
  return routes;
}
