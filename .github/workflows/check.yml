name: Check

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    container:
      # One version, because each brings new lints, and a warning fails the check.
      image: rust:1.100-bookworm
      # The tests leave orphans on purpose, and something has to reap them. Electron needs more than 64 MB of shm.
      options: --init --shm-size=2g
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory '*'
      - run: rustup component add clippy rustfmt
      - run: .ci/run
