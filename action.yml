name: gputrace gate
description: Fails a change that makes CUDA, NPP or OpenCL calls slower or more numerous

inputs:
  old:
    description: The shell command that runs the old version, for paired mode
    required: false
  new:
    description: The shell command that runs the new version, for paired mode
    required: false
  traces:
    description: A pattern for traces that an earlier step recorded, instead of paired mode
    required: false
  baseline:
    description: The baseline file that the traces are compared with
    required: false
  config:
    description: The configuration, if it is not the repository's gputrace.toml
    required: false
  record:
    description: Options for `gputrace run` in paired mode, such as --device
    required: false
  options:
    description: More options for `gputrace gate`, such as --counts-only or --time-limit 5min
    required: false

outputs:
  decision:
    description: pass, regression or cannot_judge
    value: ${{ steps.gate.outputs.decision }}
  reports:
    description: The folder that holds gate.md, gate.xml and gate.json
    value: ${{ steps.gate.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Install gputrace, unless the runner has it
      shell: bash
      run: |
        if ! command -v gputrace >/dev/null; then
          cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/gputrace"
          echo "$RUNNER_TEMP/gputrace/bin" >>"$GITHUB_PATH"
        fi
    - id: gate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/github-gate"'
      env:
        GATE_OLD: ${{ inputs.old }}
        GATE_NEW: ${{ inputs.new }}
        GATE_TRACES: ${{ inputs.traces }}
        GATE_BASELINE: ${{ inputs.baseline }}
        GATE_CONFIG: ${{ inputs.config }}
        GATE_RECORD: ${{ inputs.record }}
        GATE_OPTIONS: ${{ inputs.options }}
