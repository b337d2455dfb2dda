# For .github/workflows/. In a repository other than denylens's own, change `uses: ./` to OWNER/denylens@REF.
name: denylens
on:
  pull_request:
  # Pull requests can share only the cached build of the default branch.
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  admission:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # The store that the nightly workflow keeps. Until there is one, the manifests are only checked.
      - id: store
        uses: actions/cache/restore@v4
        with:
          path: denylens-store
          key: denylens-store-
      - uses: ./
        with:
          manifests: manifests
          release: "4.20"
          store: ${{ steps.store.outputs.cache-matched-key && 'denylens-store' || '' }}
