name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    # Rust and our dependencies change without a commit here.
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Test with Rust ${{ matrix.rust }}
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # A nightly may be broken for a day. Beta is not excused, since it is the next release.
    continue-on-error: ${{ matrix.rust == 'nightly' }}
    strategy:
      fail-fast: false
      matrix:
        # The first is `rust-version` in Cargo.toml. The second is the one that lints and expected errors are kept for.
        rust: ["1.91", "1.95", stable, beta, nightly]
    env:
      RUSTUP_TOOLCHAIN: ${{ matrix.rust }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt,clippy
      # The tests fetch a second LLVM with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run ${{ matrix.rust != '1.95' && '--no-lints' || '' }}
      - run: .ci/run --extended
      - name: Random functions that no run has seen
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        env:
          RUN: ${{ github.run_number }}
        run: |
          first=$((100000000 + RUN * 2000))
          for batch in 0 1; do
            start=$((first + batch * 1000))
            cargo xtask random "$start..$((start + 500))"
            cargo xtask random "$((start + 500))..$((start + 1000))" --optimised
          done

  check:
    name: Check on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    env:
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal
      # No kernel can be built here, but editors and `cargo check` must work.
      - run: cargo check --package warploom --package cargo-warploom --lib --bins --test behaviour
