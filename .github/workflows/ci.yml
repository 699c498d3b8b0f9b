name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --component rustfmt,clippy && rustup default stable
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  container:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: for name in WF_CLIENT_TOKEN PGPASSWORD; do echo "$name=$(openssl rand -hex 24)"; done >.env
      - run: docker compose up --build --wait
      - run: docker compose exec -T wf wf run refund.ron --session s --say "refund W1000001, ana@example.com, it arrived broken"
      - run: docker compose restart wf && docker compose up --wait
      - run: docker compose exec -T wf wf run refund.ron --session s --say yes | grep R100001
      - if: failure()
        run: docker compose logs
