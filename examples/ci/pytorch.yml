name: gpu-tests
on: [push, pull_request]
permissions:
  contents: read
jobs:
  pytest:
    runs-on: self-hosted # with a GPU, and your PyTorch environment on PATH
    steps:
      - uses: actions/checkout@v4
      - run: pip install pytest git+https://HOST/vrule.git@v0.2.0
      - run: pytest
