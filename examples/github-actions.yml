# Copy to .github/workflows/. It expects a target named `emulator`, with a baseline, in dynacheck.toml.
name: conformance
on: [push, pull_request]
permissions:
  contents: read
jobs:
  dynacheck:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      # Build your emulator here.
      - name: Install dynacheck
        run: pip install "git+$DYNACHECK" hypothesis==6.179.0
        env:
          # Pin a commit and Hypothesis, so that only your own changes turn the gate red.
          DYNACHECK: https://github.com/OWNER/dynacheck@COMMIT
      - run: dynacheck run emulator
      - if: always()
        run: cat dynacheck-report/report.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: dynacheck-report
          path: dynacheck-report
