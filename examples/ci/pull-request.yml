# Save as .github/workflows/speed.yml. The runners have a GPU and gh.
# In place of OWNER/vrule, name the repository that holds your copy of vrule.
name: speed
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read
  actions: read
  pull-requests: write

jobs:
  speed:
    runs-on: self-hosted
    steps:
      # This also clears the workspace, where an earlier run may have left a report.
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: record
        run: python3 train.py --profile trace.json

      - name: measure
        if: github.event_name != 'pull_request'
        uses: OWNER/vrule@v0.2.0
        with:
          pack: std/regression
          runs: trace.json
          reports: json:main.json
      - uses: actions/upload-artifact@v4
        if: github.event_name != 'pull_request'
        with:
          name: main-report
          path: main.json
          overwrite: true

      - name: fetch
        if: github.event_name == 'pull_request'
        env:
          GH_TOKEN: ${{ github.token }}
        # A fork's branch may be called main too, so the runs of pull requests are left out.
        run: |
          run=$(gh run list --workflow speed.yml --branch main --status success --json databaseId,event \
            --jq 'map(select(.event != "pull_request"))[0].databaseId // empty')
          [ -n "$run" ] || { echo "::error::This workflow has not yet succeeded on main."; exit 1; }
          gh run download "$run" --name main-report
      - name: compare
        if: github.event_name == 'pull_request'
        uses: OWNER/vrule@v0.2.0
        with:
          command: diff
          baseline: main.json
          runs: trace.json
          reports: |
            markdown:comment.md
            html:diff.html
      - name: comment
        if: >-
          !cancelled() && hashFiles('comment.md') != ''
          && github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq '.[] | select(.user.login == "github-actions[bot]")
            | select(.body | startswith("<!-- vrule report -->")) | .id')
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/$(echo "$ids" | tail -1)" --field body=@comment.md
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@comment.md
          fi
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('diff.html') != '' }}
        with:
          name: diff
          path: diff.html
          overwrite: true
