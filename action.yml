name: Crossguard
description: Review the security of TypeScript and JavaScript across files
branding:
  icon: shield
  color: blue

inputs:
  base:
    description: >-
      The commit to compare with, or `none` to review everything. By default a pull request and a merge queue
      are compared with their base, and any other event reviews everything.
    default: ""
  block-on:
    description: "`warning`, `model` or both, to let those block as well as the checks' errors."
    default: ""
  strict:
    description: Whether incomplete coverage blocks.
    default: "false"
  anthropic-api-key:
    description: With a key, code is sent to the model. Without one, only the built-in checks run.
    default: ""
  max-cost:
    description: The most dollars that the model may spend in one run.
    default: "1"
  upload-sarif:
    description: Whether to upload to code scanning, which must be enabled for the repository.
    default: "true"

outputs:
  reports:
    description: The folder that holds report.md, report.html, report.json and report.sarif.
    value: ${{ steps.review.outputs.reports }}
  exit-code:
    description: That of `crossguard review`.
    value: ${{ steps.review.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install Crossguard
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # Without -I, Python would import a venv.py or pip.py of the repository under review.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/crossguard/venv"
        "$RUNNER_TEMP/crossguard/venv/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Find the base
      id: base
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
      run: |
        has() { git rev-parse --quiet --verify --end-of-options "$1^{commit}" >/dev/null; }
        if [ "$BASE" = none ]; then
          BASE=
        elif [ -z "$BASE" ] && [[ $GITHUB_REF = refs/pull/*/merge ]] && [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
          # The event can name an older base than the one that GitHub has merged into.
          BASE=$(git cat-file commit HEAD | awk '$1 == "parent" && !seen++ { print $2 }')
          has 'HEAD^1' || git fetch --quiet --no-tags --depth=2 origin "$GITHUB_SHA"
        elif [ -z "$BASE" ] && [ -n "$EVENT_BASE" ]; then
          BASE=$EVENT_BASE
          has "$BASE" || git fetch --quiet --no-tags --depth=1 origin "$BASE"
        fi
        echo "commit=$BASE" >>"$GITHUB_OUTPUT"

    - name: Restore the store
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/crossguard/home/cache
        key: crossguard-${{ runner.os }}-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          crossguard-${{ runner.os }}-${{ github.sha }}-
          crossguard-${{ runner.os }}-

    - name: Review
      id: review
      shell: bash
      env:
        BASE: ${{ steps.base.outputs.commit }}
        BLOCK_ON: ${{ inputs.block-on }}
        STRICT: ${{ inputs.strict }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        MAX_COST: ${{ inputs.max-cost }}
      run: |
        export CROSSGUARD_HOME=$RUNNER_TEMP/crossguard/home
        reports=$(mktemp -d "$RUNNER_TEMP/crossguard/reports.XXXXXX")
        options=(--format github --output markdown "$reports/report.md")
        for format in html json sarif; do options+=(--output "$format" "$reports/report.$format"); done
        if [ -n "$BASE" ]; then options+=("--diff=$BASE"); fi
        if [ -n "$ANTHROPIC_API_KEY" ]; then options+=(--trust "--max-cost=$MAX_COST"); else options+=(--no-model); fi
        read -ra kinds <<<"${BLOCK_ON//[,$'\n']/ }"
        for kind in "${kinds[@]}"; do options+=("--block-on=$kind"); done
        case $STRICT in
          true) options+=(--strict) ;;
          false) ;;
          *) echo "::error::The input strict must be true or false." && exit 2 ;;
        esac

        code=0
        "$RUNNER_TEMP/crossguard/venv/bin/crossguard" review "${options[@]}" || code=$?
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        if [ -f "$reports/report.sarif" ]; then
          cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
          echo "reports=$reports" >>"$GITHUB_OUTPUT"
        fi
        exit "$code"

    # These two follow a review that blocks as well. Its next run then need not pay again.
    - name: Save the store
      if: ${{ !cancelled() && steps.review.outputs.reports }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/crossguard/home/cache
        key: crossguard-${{ runner.os }}-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Upload SARIF
      if: ${{ !cancelled() && steps.review.outputs.reports && inputs.upload-sarif == 'true' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.review.outputs.reports }}/report.sarif
        category: crossguard
