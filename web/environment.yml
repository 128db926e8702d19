# What ./dev builds the dashboard with. Node.js needs ICU, which the main environment keeps out.
name: gpumem-web
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs 24.*
