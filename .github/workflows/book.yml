name: Book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python make.py setup
      - run: .venv/bin/ruff check . && .venv/bin/ruff format --check . && .venv/bin/mypy
      # The runner has PostgreSQL and Chromium. Tests of data that the project may not hold skip.
      - run: python make.py test

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - if: runner.os == 'macOS'
        run: brew install libomp # for XGBoost and LightGBM
      - run: python make.py book --quick

  build:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python make.py setup
      - run: .venv/bin/bonebook fetch nhanes _build/nhanes
      - run: python make.py book -p nhanes _build/nhanes
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/book/html

  publish:
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
