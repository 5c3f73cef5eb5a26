name: library
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  kernels:
    runs-on: self-hosted # with hipcc and vrule; it needs no GPU
    steps:
      - uses: actions/checkout@v4
      - name: build
        run: cmake -S . -B build && cmake --build build
      - name: check the kernels
        run: ctest --test-dir build --label-regex no-gpu --no-tests=error --output-on-failure

  suite:
    needs: kernels
    runs-on: self-hosted # with an AMD GPU as well
    steps:
      # This also clears the workspace, where an earlier run may have left a report.
      - uses: actions/checkout@v4
      - name: build
        run: cmake -S . -B build && cmake --build build

      - name: measure main
        if: github.event_name == 'push'
        run: vrun run suite.vrule --report github --report json:main.json
      - uses: actions/cache/save@v4
        if: github.event_name == 'push'
        with:
          path: main.json
          key: baseline-${{ github.sha }}

      - uses: actions/cache/restore@v4
        if: github.event_name == 'pull_request'
        with:
          path: main.json
          key: baseline-${{ github.event.pull_request.base.sha }}
          restore-keys: baseline-
      - name: compare with main
        if: github.event_name == 'pull_request'
        run: vrun run suite.vrule --report github --baseline main.json
