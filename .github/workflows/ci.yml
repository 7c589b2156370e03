name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  BASE: ${{ github.event.pull_request.base.sha || github.event.before }}

jobs:
  cpu:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: git config --global --add safe.directory '*'
      - run: ci/test
      - run: ci/package
      - run: ci/lint
      - run: ci/gate "$BASE"
      - if: ${{ !cancelled() && hashFiles('results/gate/summary.md') != '' }}
        run: cat results/gate/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: gate-cpu
          path: results/gate

  # Set the repository variable GPU_RUNNER to "true" once a runner with the label gpu is there.
  # Code from forks is never run on it.
  gpu:
    if: >-
      vars.GPU_RUNNER == 'true' &&
      (github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 60
    env:
      TWINBENCH_REQUIRE_GPU: 1
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: ci/test
      - run: ci/gate "$BASE" --filter /gpu-
      - if: ${{ !cancelled() && hashFiles('results/gate/summary.md') != '' }}
        run: cat results/gate/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: gate-gpu
          path: results/gate
