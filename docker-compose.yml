# docs/guides/deploying.md has the steps.
x-node: &node
  build: .
  restart: unless-stopped
  # It reaps the processes that MCP servers leave.
  init: true
  # Longer than runtime.shutdownGrace, so that running tools finish.
  stop_grace_period: 30s
  read_only: true
  tmpfs:
    - /tmp
    - /data:uid=1000,gid=1000
    - /home/node:uid=1000,gid=1000,exec
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  environment:
    TURNKEEP_CONFIG: /config/turnkeep.yaml
    TURNKEEP_DATABASE_URL: postgres://turnkeep@postgres/turnkeep
    TURNKEEP_TOKEN: ${TURNKEEP_TOKEN:?put a token of 16 characters or more in .env}
    TURNKEEP_SECRET_KEY: ${TURNKEEP_SECRET_KEY:-}
    # Not in the URL, where its special characters would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?put a password in .env}
  volumes:
    # The folder, as a mount of the file would not see an editor replace it.
    - ./config:/config:ro
    - files:/files
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: turnkeep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # By TCP, as the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, turnkeep]
      interval: 5s
      retries: 12

  # Both have the image's health check, which asks /readyz.
  gateway:
    <<: *node
    command: [serve, --role, gateway]
    ports:
      - 127.0.0.1:7420:7420

  runtime:
    <<: *node
    command: [serve, --role, runtime]
    deploy:
      replicas: 2

volumes:
  database:
  files:
