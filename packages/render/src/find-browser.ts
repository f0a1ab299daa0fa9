import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { UsageError } from '@trawl/core';

/** The headless shell comes first, since it takes less CPU and memory for a page. */
const PROGRAMS = [
  'chromium-headless-shell',
  'chrome-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'microsoft-edge',
  'microsoft-edge-stable',
];
const MAC_APPS = ['Chromium', 'Google Chrome', 'Microsoft Edge'];
const WINDOWS_PROGRAMS = [
  'Chromium/Application/chrome.exe',
  'Google/Chrome/Application/chrome.exe',
  'Microsoft/Edge/Application/msedge.exe',
];

/** The path of the browser that `--browser` names, or else of one that is installed. */
export function findBrowser(named: string | null): string {
  const candidates = named === null ? usualPlaces() : [resolve(named), ...onPath(named)];
  const found = candidates.find(isProgram);
  if (found !== undefined) return found;
  if (named !== null) {
    throw new UsageError(`--browser ${named} is not a program. Give the path of Chromium, Chrome or Edge itself.`);
  }
  throw new UsageError(
    '--render needs Chromium, Chrome or Edge, and none was found. Install one (on Debian, ' +
      '"apt-get install chromium-headless-shell"), or give its path with --browser.',
  );
}

function usualPlaces(): string[] {
  const places = PROGRAMS.flatMap(onPath);
  if (process.platform === 'darwin') {
    places.push(...MAC_APPS.map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`));
  }
  if (process.platform === 'win32') {
    for (const variable of ['LOCALAPPDATA', 'PROGRAMFILES', 'PROGRAMFILES(X86)']) {
      const folder = process.env[variable];
      if (folder) places.push(...WINDOWS_PROGRAMS.map((program) => join(folder, program)));
    }
  }
  return places;
}

function onPath(program: string): string[] {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, program));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
