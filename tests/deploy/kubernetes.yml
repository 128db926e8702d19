# What tests/deploy/check_kubernetes.py runs, from conda-forge.
name: gpumem-kubernetes
channels:
  - conda-forge
  - nodefaults
dependencies:
  - etcd 3.*
  - kubernetes-client 1.*
  - kubernetes-server 1.*
