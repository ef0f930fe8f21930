name: nmtserve

x-keys: &keys
  NMTSERVE_ADMIN_KEY_FILE: /keys/admin
  NMTSERVE_ADMIN_KEY: ${NMTSERVE_ADMIN_KEY:-} # if set, it is used instead of the generated one

x-frontend-build: &frontend-build
  context: .
  dockerfile: deploy/docker/frontend.Dockerfile

services:
  # Fetches the starter model and generates the admin key, once. Also: docker compose run --rm init add de-en
  init:
    build: *frontend-build
    command: [init]
    environment:
      <<: *keys
      NMTSERVE_MODEL_REPOSITORY: /models
    volumes: [models:/models, keys:/keys]

  triton:
    build:
      context: .
      dockerfile: deploy/docker/triton.Dockerfile
      args: { EXTRAS: "" }
    command: [nmtserve, triton]
    environment:
      <<: *keys
      NMTSERVE_MODEL_REPOSITORY: /models
      NMTSERVE_TRITON_HOST: 0.0.0.0
    volumes: [models:/models:ro, keys:/keys:ro]
    ports: [127.0.0.1:8000:8000, 127.0.0.1:8001:8001, 127.0.0.1:8002:8002]
    shm_size: 1gb # requests reach the model through shared memory
    init: true
    restart: unless-stopped
    stop_grace_period: 40s
    depends_on:
      init: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/v2/health/ready')"]
      interval: 5s
      start_period: 5m

  frontend:
    build: *frontend-build
    command: [serve]
    environment:
      <<: *keys
      NMTSERVE_HOST: 0.0.0.0
      NMTSERVE_TRITON_URL: http://triton:8000
      NMTSERVE_API_KEYS: ${NMTSERVE_API_KEYS:-}
      NMTSERVE_DEFAULT_MODEL: ${NMTSERVE_DEFAULT_MODEL:-}
      NMTSERVE_DATABASE_URL: ${NMTSERVE_DATABASE_URL:-sqlite:////store/store.db}
      NMTSERVE_PUBLIC_HOST: ${NMTSERVE_PUBLIC_HOST:-}
    volumes: [keys:/keys:ro, store:/store]
    ports: [127.0.0.1:5000:5000]
    init: true
    restart: unless-stopped
    stop_grace_period: 60s
    depends_on:
      triton: { condition: service_started }
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/status')"]
      interval: 5s
      start_period: 5m

volumes:
  models:
  keys:
  store:
