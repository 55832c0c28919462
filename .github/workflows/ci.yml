name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - run: rustup toolchain install 1.100 --profile minimal --component clippy,rustfmt
      - run: .ci/run
        env:
          RUSTUP_TOOLCHAIN: "1.100"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: evidence
          path: target/evidence
