FROM node:24-slim AS build
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts && npm run build

FROM node:24-slim AS packages
WORKDIR /app
COPY package.json package-lock.json ./
# The rooms are bundled into dist/, so only the root's own dependencies are needed.
RUN npm ci --omit=dev --workspaces=false --ignore-scripts \
  && find node_modules -type f \( -name '*.map' -o -name '*.d.ts' -o -name '*.d.[cm]ts' \) -delete

FROM node:24-slim
COPY --from=packages /app /app
COPY --from=build /src/dist /app/dist
RUN chmod +x /app/dist/turnkeep.js \
  && ln -s /app/dist/turnkeep.js /usr/local/bin/turnkeep \
  && install -d -o node -g node /data /files
# The image's user "node", by number so that an orchestrator can tell that it is not root.
USER 1000:1000
WORKDIR /data
ENV NODE_ENV=production TURNKEEP_HOST=0.0.0.0 TURNKEEP_PORT=7420
EXPOSE 7420
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.TURNKEEP_PORT + '/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["turnkeep"]
CMD ["serve"]
