apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gpumem
resources: [namespace.yaml, hub.yaml, agent.yaml]
images:
  # Where you have pushed the image.
  - {name: gpumem, newName: registry.example/gpumem, newTag: 0.1.0}
