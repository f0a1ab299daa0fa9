# From the top of the checkout: docker build -f infra/Dockerfile -t trawl .
FROM node:22-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm ci --no-audit --no-fund
RUN npm pack
# The tarball is installed over the lock file's versions, so that the image runs what the tests ran.
RUN mkdir -p /opt/trawl && cp package-lock.json /opt/trawl/ \
 && npm install --prefix /opt/trawl --omit=dev --no-audit --no-fund ./trawl-*.tgz

FROM node:22-bookworm-slim
COPY --from=build /opt/trawl/node_modules /opt/trawl/node_modules
RUN mkdir /data && chown 1000:1000 /data
ENV NODE_ENV=production PATH=/opt/trawl/node_modules/.bin:$PATH TRAWL_DIR=/data
# The image's `node` user, by number so that Kubernetes can see that it is not root.
USER 1000:1000
WORKDIR /data
EXPOSE 9464
ENTRYPOINT ["trawl"]
CMD ["--help"]
