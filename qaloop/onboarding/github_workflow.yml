# Runs `qaloop diff` on each pull request. It fails for a new bug, and lists changes in the job's summary.
#
# Repository variables:
#   QALOOP_SOURCE   What pip installs qaloop from, such as git+https://... or a wheel's path. Required.
#   QALOOP_COMMENT  Set it to true to have the summary posted on the pull request. Otherwise nothing is posted.
name: qaloop diff

on:
  pull_request:
  push: # Pull requests can use only their own corpus and that of this branch.
    branches: ["main"]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  PROJECT: "."

jobs:
  diff:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Install here what your app needs beyond app.setup, such as another version of Node.
      - name: Install qaloop
        env:
          SOURCE: ${{ vars.QALOOP_SOURCE }}
        run: pipx install "${SOURCE:?Set the repository variable QALOOP_SOURCE to where qaloop is installed from.}"
      - name: Restore the corpus
        uses: actions/cache/restore@v4
        with:
          path: ${{ env.PROJECT }}/.qaloop/tracker.db
          key: qaloop-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: qaloop-corpus-
      - name: Compare
        env:
          BEFORE: ${{ github.event_name == 'push' && github.event.before || '' }}
        run: |
          # A pull request is checked out merged, so its first parent is the base.
          git cat-file -e "$BEFORE^{commit}" 2>/dev/null || BEFORE="HEAD^"
          out="$RUNNER_TEMP/qaloop"
          cd "$PROJECT"
          qaloop diff "$BEFORE" --markdown "$out/summary.md" --junit "$out/junit.xml" --html "$out/diff.html"
      - name: Summarise
        if: ${{ !cancelled() }}
        run: |
          out="$RUNNER_TEMP/qaloop"
          if [ -f "$out/summary.md" ]; then cat "$out/summary.md" >> "$GITHUB_STEP_SUMMARY"; fi
          if [ -d "$PROJECT/.qaloop/diffs" ]; then cp -r "$PROJECT/.qaloop/diffs" "$out/"; fi
      - name: Save the corpus
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: ${{ env.PROJECT }}/.qaloop/tracker.db
          key: qaloop-corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: qaloop-diff
          path: ${{ runner.temp }}/qaloop

  # A job of its own, so that the app's code never runs with leave to write.
  comment:
    needs: diff
    if: ${{ !cancelled() && github.event_name == 'pull_request' && vars.QALOOP_COMMENT == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: qaloop-diff
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file summary.md --edit-last --create-if-none
