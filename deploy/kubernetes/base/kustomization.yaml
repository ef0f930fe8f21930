apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [triton.yaml, frontend.yaml, store.yaml, autoscaling.yaml]
# Build the two images of deploy/docker, push them, and name them here.
images:
  - { name: nmtserve-triton, newName: registry.example.com/nmtserve-triton, newTag: 0.1.0 }
  - { name: nmtserve-frontend, newName: registry.example.com/nmtserve-frontend, newTag: 0.1.0 }
