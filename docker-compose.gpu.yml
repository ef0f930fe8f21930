# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
services:
  triton:
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }
