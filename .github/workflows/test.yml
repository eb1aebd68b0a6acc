name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  # Every check, with the real Claude Code, OpenCode, sandbox, browser and window.
  debian:
    runs-on: ubuntu-latest
    container:
      image: python:3.15-bookworm
      options: --privileged # bubblewrap needs namespaces
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - run: bash .ci/run

  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.symlinks true && git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - run: python dev.py demo
      - run: python dev.py test
        env:
          CI: "" # These machines lack some outside programs, so the tests that need them may skip.
