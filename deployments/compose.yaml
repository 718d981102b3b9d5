# One replica and its Postgres. docs/deploying.md says how to set the three secrets.
name: drydock
services:
  drydock:
    # make image builds it, and docker load brings it in.
    image: drydock:0.2.0
    pull_policy: never
    environment:
      DRYDOCK_DATABASE_URL: postgres://drydock@postgres/drydock?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random string}
      DRYDOCK_ADMIN_TOKEN: ${DRYDOCK_ADMIN_TOKEN:?set it to a long random string}
      DRYDOCK_TOKEN: ${DRYDOCK_ADMIN_TOKEN}
      DRYDOCK_ENCRYPTION_KEY: ${DRYDOCK_ENCRYPTION_KEY:?set it to the output of openssl rand -base64 32}
      DRYDOCK_EXTERNAL_URL: ${DRYDOCK_EXTERNAL_URL:-http://127.0.0.1:8080}
    ports: ["127.0.0.1:8080:8080"]
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped
    healthcheck:
      # The image holds no other program. This call needs the database, and signs in with DRYDOCK_TOKEN.
      test: [CMD, drydock, get, clusters]
      interval: 10s
    depends_on:
      postgres: {condition: service_healthy}
  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: drydock
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random string}
    volumes: ["data:/var/lib/postgresql"]
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the server that sets the database up listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=drydock]
      interval: 2s
      retries: 30
volumes:
  data:
