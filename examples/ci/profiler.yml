name: profiler
on: [push, pull_request]

permissions:
  contents: read

jobs:
  traces:
    runs-on: self-hosted # with an AMD GPU
    steps:
      # This also clears the workspace, where an earlier run may have left its traces.
      - uses: actions/checkout@v4
      - uses: OWNER/vrule@v0.2.0
        with:
          command: install
      - name: build
        run: cmake -S . -B build && cmake --build build
      - name: record
        run: build/bin/rocprofv3 --runtime-trace --output-format rocpd json csv pftrace -d out -- build/bin/stencil
      - name: check
        run: vrun checks.vrule out --report github
      - name: plant faults
        run: vrun mutate checks.vrule out --min-score 60%
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: traces
          path: out
          overwrite: true
