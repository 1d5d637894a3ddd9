# Copy to .github/workflows/. It expects a target named `emulator`, with a baseline, in dynacheck.toml.
name: conformance
on: [push, pull_request]
permissions:
  contents: read
jobs:
  dynacheck:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      # Build your emulator here.
      # Pin a commit, so that only your own changes turn the gate red.
      - uses: OWNER/dynacheck@COMMIT
        with:
          target: emulator
