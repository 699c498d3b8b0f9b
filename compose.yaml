# A worker with its journal in PostgreSQL. It takes its settings from `.env`; see docs/guides/containers.md.
name: wf

services:
  wf:
    build: .
    command: ["run", "${WORKFLOW:-refund.ron}"]
    env_file:
      - path: .env
        required: false
    environment:
      WF_CLIENT_TOKEN: ${WF_CLIENT_TOKEN:?put a random WF_CLIENT_TOKEN in .env}
      # Only these two services are on the database's network, so it needs no TLS.
      WF_STORE: postgres://wf@postgres/wf?sslmode=disable
      PGPASSWORD: &password ${PGPASSWORD:?put a random PGPASSWORD in .env}
    volumes:
      - data:/data
      - type: bind
        source: ${WORKFLOWS:-./workflows}
        target: /workflows
        read_only: true
    # The API is plain HTTP, so only a proxy on this machine should reach it.
    ports: ["127.0.0.1:7700:7700"]
    networks: [default, database]
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    # Longer than the slowest turn.
    stop_grace_period: 2m
    ulimits:
      nofile: 65536
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:17-bookworm
    environment:
      POSTGRES_USER: wf
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # By TCP, since the server that first makes the database listens only on its socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "wf"]
      interval: 2s
      start_period: 1m
    restart: unless-stopped
    stop_grace_period: 1m

networks:
  database:
    internal: true

volumes:
  data:
  postgres:
