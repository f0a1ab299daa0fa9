#!/usr/bin/env bash
# Fails the build (exit 3) on a broken link or a redirect loop that the last run did not have, or an unfinished crawl.
# Cache crawls/audit/ between builds: a run without it has nothing to compare with, and only records what is broken.
# Usage: audit-in-ci.sh URL [more flags, such as --check-external]
set -euo pipefail

trawl crawl "$@" --name audit --refresh --sitemaps --assets --max-time 20m \
  --fail-on new-broken-links --fail-on new-redirect-loops --fail-on incomplete
