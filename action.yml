name: Ralph prove
description: Runs a pull request's checks against its base, and says what proves the change and what it did to the tests.

inputs:
  base:
    description: The commit or branch to compare with. Its config gives the checks.
    # Not the event's base.sha: the checkout may be merged with a later commit, whose changes would count as the branch's.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || github.event.merge_group.base_sha }}
  verify:
    description: Checks that must exit 0, one on each line. They add to those of the base's config. With neither, the project's own are found.
    default: ""
  allow-known-failures:
    description: Let tests that fail on the base keep failing.
    default: "false"
  require-proof:
    description: Require a test that fails without the change and passes with it.
    default: "false"
  strict:
    description: Require each mutant to be caught, and each new test file to run.
    default: "false"
  mutate-seconds:
    description: The time for mutants of the changed lines. 0 turns them off. By default the base's config says, or else 60.
    default: ""
  receipt:
    description: The path of a receipt whose claims to check.
    default: ""
  accept-waivers:
    description: Let the receipt's waivers clear findings. Tie it to something that only a reviewer can do.
    default: "false"
  accept:
    description: Kinds of finding to let pass, such as tests-changed, with commas or spaces between them. Tie it to something that only a reviewer can do.
    default: ""
  in-place:
    description: Run the checks in the checkout, and not in a copy.
    default: "false"
  working-directory:
    description: Where the checks run.
    default: .

# Inputs reach the scripts only as variables, so no text of a pull request is ever read as shell.
runs:
  using: composite
  steps:
    - name: Refuse an unsafe workflow
      shell: bash
      run: |
        case $GITHUB_EVENT_NAME in pull_request_target | workflow_run | issue_comment)
          echo "::error::This action runs the branch's code, and this event would give it your secrets. Use on: pull_request"
          exit 1
        esac
        case "$(cd "$GITHUB_ACTION_PATH" && pwd -P)/" in "$(cd "$GITHUB_WORKSPACE" && pwd -P)/"*)
          echo "::error::The action was taken from the checkout that it should judge. Name it by its repository and commit."
          exit 1
        esac

    - name: Build ralph-hooks
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        if [ ! -f dist/cli.cjs ]; then
          npm ci --include=dev --ignore-scripts --no-audit --no-fund
          npm run build
        fi

    - name: Prove
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROVE_BASE: ${{ inputs.base }}
        PROVE_VERIFY: ${{ inputs.verify }}
        PROVE_RECEIPT: ${{ inputs.receipt }}
        PROVE_ALLOW_KNOWN_FAILURES: ${{ inputs.allow-known-failures }}
        PROVE_REQUIRE_PROOF: ${{ inputs.require-proof }}
        PROVE_STRICT: ${{ inputs.strict }}
        PROVE_MUTATE_SECONDS: ${{ inputs.mutate-seconds }}
        PROVE_ACCEPT_WAIVERS: ${{ inputs.accept-waivers }}
        PROVE_ACCEPT: ${{ inputs.accept }}
        PROVE_IN_PLACE: ${{ inputs.in-place }}
      run: |
        if [ -z "$PROVE_BASE" ]; then
          echo "::error::This event has no base. Give the action one, such as: base: origin/main"
          exit 1
        fi
        flags=(--format github "--base=$PROVE_BASE")
        while IFS= read -r check; do
          if [[ $check =~ [^[:space:]] ]]; then flags+=("--verify=$check"); fi
        done <<<"$PROVE_VERIFY"
        read -r -d "" -a kinds <<<"${PROVE_ACCEPT//,/ }" || true
        for kind in ${kinds[@]+"${kinds[@]}"}; do flags+=("--accept=$kind"); done
        if [ -n "$PROVE_RECEIPT" ]; then flags+=("--receipt=$PROVE_RECEIPT"); fi
        if [ -n "$PROVE_MUTATE_SECONDS" ]; then flags+=("--mutate-seconds=$PROVE_MUTATE_SECONDS"); fi
        switch() {
          case $2 in
            true | True | TRUE) flags+=("--$1") ;;
            false | False | FALSE | "") ;;
            *) echo "::error::The input $1 must be true or false."; exit 1 ;;
          esac
        }
        switch allow-known-failures "$PROVE_ALLOW_KNOWN_FAILURES"
        switch require-proof "$PROVE_REQUIRE_PROOF"
        switch strict "$PROVE_STRICT"
        switch accept-waivers "$PROVE_ACCEPT_WAIVERS"
        switch in-place "$PROVE_IN_PLACE"

        # The report quotes the branch's output, so GitHub reads no command in it. The annotations are escaped.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        status=0
        { annotations=$(node "$GITHUB_ACTION_PATH/dist/cli.cjs" prove "${flags[@]}" 2>&3) || status=$?; } 3>&1
        echo "::$resume::"
        printf '%s\n' "$annotations"
        exit "$status"
