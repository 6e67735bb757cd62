name: doorsign
description: Find mistakes in robots.txt, and show them in the pull request
inputs:
  files:
    description: The files to check, one on each line
    default: robots.txt
  fail-on:
    description: The least severity that fails the job (error, warning, note or never)
    default: warning
  wheels:
    description: A folder or web page that has doorsign's wheel
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FILES: ${{ inputs.files }}
        FAIL_ON: ${{ inputs.fail-on }}
        WHEELS: ${{ inputs.wheels }}
      run: |
        files=()
        while IFS= read -r file; do [ -z "$file" ] || files+=("$file"); done <<< "$FILES"
        [ -z "$WHEELS" ] || export PIP_FIND_LINKS=$WHEELS
        python3 "$GITHUB_ACTION_PATH/packaging/run-wheel" lint --format github --fail-on "$FAIL_ON" -- "${files[@]}"
