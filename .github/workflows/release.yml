name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable
      - run: deploy/release
      - name: Try the wheel
        working-directory: ${{ runner.temp }}
        run: |
          python3 -m venv fresh
          fresh/bin/pip install "$GITHUB_WORKSPACE"/dist/*.whl
          fresh/bin/python -c 'import plygrid; assert plygrid.solve("nim:1,1").outcome == "P"'
      - uses: actions/upload-artifact@v7
        with:
          name: plygrid-${{ matrix.runner }}
          path: dist/
