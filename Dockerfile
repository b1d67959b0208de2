# docs/guides/operations/containers.md explains the images. test/package/containers runs these steps.

FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit
COPY tsconfig.json schema.graphql ./
COPY scripts scripts
COPY src src
RUN npm run build
# The lockfile has better-sqlite3 12, for Node 20. 13 suits this Node, and comes compiled.
RUN npm install --omit=dev --omit=peer --ignore-scripts --no-audit --no-save better-sqlite3@13.2.0

FROM node:24-bookworm-slim AS runtime
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY package.json schema.graphql LICENSE /app/
COPY deploy/docker/health-check.js /app/
RUN ln -s /app/dist/cli/main.js /usr/local/bin/tailwater && install -d -o 1000 -g 1000 /data
# On this address the broker refuses to start until it has a key to check tokens with.
ENV TAILWATER_HOST=0.0.0.0 TAILWATER_DB=/data/tailwater.db
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 4000
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m CMD ["node", "/app/health-check.js"]
ENTRYPOINT ["tailwater"]
CMD ["serve"]

# With --target litestream: restores the log if the volume is empty, and replicates it while it serves.
FROM runtime AS litestream
USER 0:0
COPY --from=litestream/litestream:0.5.10 /usr/local/bin/litestream /usr/local/bin/litestream
COPY deploy/litestream /app/litestream
# The base image has no certificate authorities but those inside Node, and Litestream needs them for HTTPS.
RUN node -p 'tls.rootCertificates.join("\n")' > /app/authorities.pem
ENV SSL_CERT_FILE=/app/authorities.pem
USER 1000:1000
ENTRYPOINT ["/app/litestream/start.sh"]
CMD []

# Last, and so what is built by default.
FROM runtime AS broker
