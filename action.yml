name: dynacheck
description: Check a DynamoDB emulator, put the findings in the step summary, and keep the report.
inputs:
  target:
    description: A URL, or the name of a target in dynacheck.toml.
    required: true
  start:
    description: The shell command that starts the target, with {port} for a free port.
    default: ""
  args:
    description: Further options of `dynacheck run`, split at spaces. Quotes have no special meaning.
    default: ""
  out:
    description: The folder for the reports.
    default: dynacheck-report
  artifact:
    description: The name under which the reports are uploaded. If it is empty, they are not.
    # Two jobs of a workflow cannot upload under one name.
    default: ${{ strategy.job-total > 1 && format('dynacheck-report-{0}-{1}', github.job, strategy.job-index) || 'dynacheck-report' }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install dynacheck
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/dynacheck"
        "$RUNNER_TEMP/dynacheck/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    # Inputs reach the shell as variables, so that none is read as code.
    - name: Run dynacheck
      shell: bash
      env:
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_START: ${{ inputs.start }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_OUT: ${{ inputs.out }}
      run: |
        read -r -a options <<<"${INPUT_ARGS//$'\n'/ }"
        options+=(--out "$INPUT_OUT")
        if [ -n "$INPUT_START" ]; then options+=(--start "$INPUT_START"); fi
        "$RUNNER_TEMP/dynacheck/bin/dynacheck" run "${options[@]}" -- "$INPUT_TARGET"
    - name: Write the step summary
      if: always()
      shell: bash
      env:
        INPUT_OUT: ${{ inputs.out }}
      run: |
        if [ -f "$INPUT_OUT/report.md" ]; then cat -- "$INPUT_OUT/report.md" >>"$GITHUB_STEP_SUMMARY"; fi
    - if: always() && inputs.artifact != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}
