# Save as .github/workflows/checks.yml.
# In place of OWNER/vrule, name the repository that holds your copy of vrule.
name: checks
on: [push, pull_request]

permissions:
  contents: read

jobs:
  shard:
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD_INDEX: ${{ matrix.shard }}
      TOTAL_SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/vrule@v0.2.0
        with:
          command: install
      - run: cmake -S . -B build && cmake --build build
      # 77 means that all of this shard was skipped. The merge fails if that is true of the whole suite.
      - run: vrun run suite.vrule --report "json:shard-$SHARD_INDEX.json" || [ $? -eq 77 ]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          overwrite: true

  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: self-hosted
    steps:
      # This also clears the workspace, where an earlier run's report could stand in for a lost one.
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - uses: OWNER/vrule@v0.2.0
        with:
          command: merge
          runs: shard-*.json
