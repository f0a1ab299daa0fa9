#!/usr/bin/env bash
# Writes a shop's products to catalogue.csv. The selectors fit the demo shop.
# Usage: scrape-catalogue.sh URL [more flags]
set -euo pipefail

trawl crawl "$@" --name catalogue --fresh --include /teas/ \
  --extract name=h1 --extract price=.price --extract 'tags[]=.tag'
trawl export catalogue --format csv -o catalogue.csv
