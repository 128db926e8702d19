apiVersion: v1
kind: Namespace
metadata:
  name: gpumem
  labels:
    # For the agents' hostPath and hostPID. The hub meets the level "restricted".
    pod-security.kubernetes.io/enforce: privileged
