# This workflow has never run on GitHub, and the tests have never run on macOS or Windows.
name: Test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, node: 20 }
          - { os: ubuntu-latest, node: 24 }
          - { os: macos-latest, node: 24 }
          - { os: windows-latest, node: 24 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # The tests of upgrades build earlier releases.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci
      - name: Install into an empty home folder, and take a loop to its proof
        run: |
          home=$(mktemp -d)
          HOME=$home USERPROFILE=$home node dist/cli.cjs install --host claude --yes
          HOME=$home USERPROFILE=$home node dist/cli.cjs doctor
      - run: npm run lint
      - run: npm test
      # The scenarios' agents are shell scripts.
      - if: runner.os != 'Windows'
        run: npm ci --prefix test/runners --ignore-scripts && npm run test:scenarios
