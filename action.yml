name: vrule
description: Checks GPU traces, logs and benchmarks with vrule, or compares two runs, and writes the job's summary.

# docs/ci.md describes these. An input that takes several values has one on each line.
inputs:
  command:
    description: check, diff, run or merge, as for vrun. With install, the action only puts vrun and vrulec on PATH.
    default: check
  pack:
    description: The rules to check, such as checks.vrule or std/steady-state. For run, the suite.
    default: ""
  runs:
    description: The traces, logs, programs or folders to check. For diff, the new runs. For merge, the reports.
    default: ""
  baseline:
    description: The earlier runs or JSON reports to compare with. For diff, the old runs.
    # The default is not empty, so that an expression which gives nothing is an error and not a check without a baseline.
    default: none
  params:
    description: Parameters of the pack, as NAME=VALUE.
    default: ""
  reports:
    description: Further reports to write, as KIND:FILE.
    default: ""
  options:
    description: Further words for vrun's command line, such as --tag=nightly.
    default: ""
  wheel:
    description: A wheel of vrule to install. Without one, the action uses the vrun on PATH, or else builds vrule.
    default: ""

outputs:
  verdict:
    description: pass, fail, skip or error.
    value: ${{ steps.vrun.outputs.verdict }}
  exit-code:
    description: The exit code of vrun.
    value: ${{ steps.vrun.outputs.exit-code }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.vrun.outputs.report }}

runs:
  using: composite
  steps:
    - name: Look for vrule
      id: find
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
      run: |
        if [ -n "$WHEEL" ]; then
          echo source=wheel
        elif command -v vrun > /dev/null; then
          echo source=path
        else
          # A cached wheel is good for the same sources on the same system.
          cd "$GITHUB_ACTION_PATH"
          digest=$(find . /etc/os-release -name .git -prune -o -xtype f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
          echo source=build
          echo "key=vrule-$RUNNER_ARCH-${digest%% *}"
        fi >> "$GITHUB_OUTPUT"

    - name: Restore the wheel
      id: cache
      if: steps.find.outputs.source == 'build'
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.find.outputs.key }}
        path: ${{ runner.temp }}/vrule-wheel

    - name: Install vrule
      if: steps.find.outputs.source != 'path'
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
        CACHED: ${{ steps.cache.outputs.cache-hit }}
      run: |
        trap 'printf "## vrule: error, no verdict\n\nvrule could not be installed. The log says why.\n" >> "$GITHUB_STEP_SUMMARY"' EXIT
        folder=$(mktemp -d "$RUNNER_TEMP/vrule.XXXXXX")
        python3 -m venv "$folder/venv"
        if [ -z "$WHEEL" ]; then
          if [ "$CACHED" != true ]; then
            bash -c 'source "$GITHUB_ACTION_PATH/scripts/common.sh" && install_packages build'
            "$folder/venv/bin/python" -m pip wheel --wheel-dir "$RUNNER_TEMP/vrule-wheel" "$GITHUB_ACTION_PATH/."
          fi
          wheels=("$RUNNER_TEMP"/vrule-wheel/*.whl)
        else
          mapfile -t wheels < <(compgen -G "$WHEEL" || printf '%s\n' "$WHEEL")
        fi
        "$folder/venv/bin/python" -m pip install --no-index -- "${wheels[@]}"
        # Only the two programs go on PATH, so that later steps keep their own Python.
        mkdir "$folder/bin"
        ln -s "$folder"/venv/bin/{vrun,vrulec} "$folder/bin"
        "$folder/bin/vrun" --version
        echo "$folder/bin" >> "$GITHUB_PATH"
        trap - EXIT

    - name: Save the wheel
      if: steps.find.outputs.source == 'build' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.find.outputs.key }}
        path: ${{ runner.temp }}/vrule-wheel

    - name: Run vrun
      id: vrun
      if: inputs.command != 'install' || inputs.pack != '' || inputs.runs != ''
      shell: bash
      env:
        # A suite's workloads inherit these variables, so their names must not clash with the user's own.
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PACK: ${{ inputs.pack }}
        INPUT_RUNS: ${{ inputs.runs }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_PARAMS: ${{ inputs.params }}
        INPUT_REPORTS: ${{ inputs.reports }}
        INPUT_OPTIONS: ${{ inputs.options }}
      run: |
        finish() {
          case $1 in 0) verdict=pass ;; 1) verdict=fail ;; 77) verdict=skip ;; *) verdict=error ;; esac
          printf 'verdict=%s\nexit-code=%s\n' "$verdict" "$1" >> "$GITHUB_OUTPUT"
          exit "$1"
        }
        no_verdict() {
          echo "::error title=No verdict::$1"
          printf '## vrule: error, no verdict\n\n%s\n' "$1" >> "$GITHUB_STEP_SUMMARY"
          finish "${2:-2}"
        }
        # Prints the lines of an input that are not blank, without the spaces around them.
        lines() {
          sed -E 's/^\s+|\s+$//g; /^$/d' <<< "$1"
        }
        # A pattern that matches nothing stays as it is, so that vrun reports a missing file.
        paths() {
          lines "$1" | while IFS= read -r path; do
            if [ -e "$path" ] || ! compgen -G "$path" | sort; then printf '%s\n' "$path"; fi
          done | sed 's|^-|./-|'
        }
        pack=$(lines "$INPUT_PACK")
        mapfile -t runs < <(paths "$INPUT_RUNS")
        mapfile -t baselines < <(paths "$INPUT_BASELINE")
        mapfile -t params < <(lines "$INPUT_PARAMS")
        mapfile -t reports < <(lines "$INPUT_REPORTS")
        mapfile -t options < <(lines "$INPUT_OPTIONS")
        [ ${#baselines[@]} -gt 0 ] || no_verdict "The input 'baseline' is empty, so there is nothing to compare with."
        [ "$INPUT_BASELINE" != none ] || baselines=()

        case $INPUT_COMMAND in
          check | run)
            [ -n "$pack" ] || no_verdict "The input 'pack' is missing."
            words=("$pack" "${runs[@]}" "${baselines[@]/#/--baseline=}") ;;
          diff)
            [ ${#baselines[@]} -gt 0 ] || no_verdict "The command diff needs the input 'baseline'."
            words=(${pack:+"--pack=$pack"} "${baselines[@]}" --vs "${runs[@]}") ;;
          merge)
            [ -z "$pack" ] || no_verdict "The command merge takes no 'pack'."
            words=("${runs[@]}" "${baselines[@]/#/--baseline=}") ;;
          install) no_verdict "The command install checks nothing, so it takes no 'pack' and no 'runs'." ;;
          *) no_verdict "The input 'command' must be check, diff, run, merge or install." ;;
        esac

        report=$(mktemp -d "$RUNNER_TEMP/vrule.XXXXXX")/report.json
        status=0
        vrun "$INPUT_COMMAND" --report=github "--report=json:$report" "${reports[@]/#/--report=}" "${params[@]/#/-D}" \
          "${words[@]}" "${options[@]}" || status=$?
        # vrun writes no report if it is killed, or if an option such as --help keeps it from checking.
        [ -s "$report" ] || no_verdict "vrun ended with code $status, and wrote no report." $((status > 2 ? status : 2))
        echo "report=$report" >> "$GITHUB_OUTPUT"
        finish "$status"
