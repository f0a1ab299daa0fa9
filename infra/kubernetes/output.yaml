apiVersion: v1
kind: ConfigMap
metadata:
  name: trawl-output
data:
  # Your bucket, which must exist. Each crawl's results go under OUTPUT/NAME/.
  output: s3://BUCKET/crawls
