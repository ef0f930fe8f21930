# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
services:
  triton:
    image: nmtserve-triton-gpu # apart from the one without the gpu extra
    build:
      args: { EXTRAS: gpu }
    pull_policy: build
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }
