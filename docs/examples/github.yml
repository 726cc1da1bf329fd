# Builds a pull request and its base, and runs them against each other on the same machine.
name: GPU gate
on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: [self-hosted, linux, x64]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - run: make && make -C base
      # gputrace's repository, as a submodule or a checkout. OWNER/gputrace@TAG works too.
      - uses: ./tools/gputrace
        id: gate
        with:
          old: base/app --steps 200
          new: ./app --steps 200
          record: --device
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && steps.gate.outputs.reports }}
        with:
          name: gputrace-gate
          path: ${{ steps.gate.outputs.reports }}
