x-texseg: &texseg
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on: [redis]
  volumes: ["data:/data", "cache:/cache"]

services:
  api:
    <<: *texseg
    command: ["texseg", "api", "--host", "0.0.0.0"]
    ports: ["127.0.0.1:8000:8000"]
    environment:
      TEXSEG_REDIS_URL: redis://redis:6379
      TEXSEG_API_KEYS: ${TEXSEG_API_KEYS:?set TEXSEG_API_KEYS to owner:key}
      TEXSEG_CORS_ORIGINS: ${TEXSEG_CORS_ORIGINS:-}

  worker:
    <<: *texseg
    command: ["texseg", "worker"]
    healthcheck:
      disable: true # it has no port; the API's /ready reports on workers
    environment:
      TEXSEG_REDIS_URL: redis://redis:6379
      TEXSEG_WORKERS: ${TEXSEG_WORKERS:-2}

  redis:
    image: redis:8-alpine
    command: ["redis-server", "--appendonly", "yes", "--appendfsync", "always", "--maxmemory-policy", "noeviction"]
    restart: unless-stopped
    volumes: ["redis:/data"]

volumes:
  data:
  cache:
  redis:
