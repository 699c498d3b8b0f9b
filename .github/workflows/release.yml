# A tag such as v0.1.0 makes a draft release. Started by hand, this only builds the packages.
# It fails unless each package has the tag's version and the licence files.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Built on Debian 12, a binary needs only glibc 2.36.
          - { runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { runner: macos-15-intel }
          - { runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: runner.os == 'macOS'
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --release --locked --package wf-cli
      - run: .github/release/archive target/release/wf packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: packages
          if-no-files-found: error

  clients:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: pipx run build --outdir packages clients/python
      - run: npm ci && npm pack --pack-destination ../../packages
        working-directory: clients/typescript
      - uses: actions/upload-artifact@v4
        with:
          name: clients
          path: packages
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: [binary, clients]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: packages
          merge-multiple: true
      - run: .github/release/checksums "${GITHUB_REF_NAME#v}" packages
      - run: gh release create "$GITHUB_REF_NAME" packages/* --draft --verify-tag --title "wf ${GITHUB_REF_NAME#v}" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
