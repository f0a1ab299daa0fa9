#!/usr/bin/env bash
# Fails the build (exit 3) on a broken link, a redirect loop or an unfinished crawl. Keep crawls/audit/ as an artifact.
# Usage: audit-in-ci.sh URL [more flags, such as --check-external]
set -euo pipefail

trawl crawl "$@" --name audit --fresh --sitemaps --assets --max-time 20m \
  --fail-on broken-links --fail-on redirect-loops --fail-on incomplete
