name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: Linux, npm run ${{ matrix.script }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        script: [test, "test:slow", "test:install"]
    # Debian, because Ubuntu has Chromium only as a snap. Privileged, because the sandboxes under test make namespaces.
    container:
      image: node:24-bookworm
      options: --privileged --init --shm-size=1g
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The host's AppArmor would refuse namespaces to the tests that run as an ordinary user, even in this container.
      - run: echo 0 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: npm run ${{ matrix.script }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: linux-${{ strategy.job-index }}
          path: test-results
          if-no-files-found: ignore

  macos:
    name: macOS, npm run ${{ matrix.script }}
    runs-on: macos-15
    timeout-minutes: 45
    # The macOS code has never been run. Remove this once the job passes.
    continue-on-error: true
    strategy:
      fail-fast: false
      matrix:
        script: [test, package]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm run ${{ matrix.script }}
        env:
          CSC_IDENTITY_AUTO_DISCOVERY: "false"
