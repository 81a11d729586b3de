# Previews each environment of a pull request, and keeps one comment up to date. docs/review.md says how to set it up.
name: preview
on: pull_request
permissions: {}
concurrency:
  group: preview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  preview:
    # A preview runs the pull request's code, so that of a fork gets neither the secrets nor the runner.
    if: github.event.pull_request.head.repo.full_name == github.repository && vars.RACKWRIGHT_STACKS != ''
    strategy:
      fail-fast: false
      matrix:
        stack: ${{ fromJSON(vars.RACKWRIGHT_STACKS) }}
    runs-on: ${{ fromJSON(vars.RACKWRIGHT_RUNNER || '"ubuntu-latest"') }}
    environment: ${{ matrix.stack }}
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: pulumi/actions@v7
      - name: Install
        run: python3 -m venv .venv && .venv/bin/pip install --quiet --requirement requirements.txt
      - name: Review
        env:
          STACK: ${{ matrix.stack }}
          STACKS: ${{ strategy.job-total }}
          # Files and artifacts go by the stack's position, since its name may have slashes.
          REPORT: ${{ runner.temp }}/${{ strategy.job-index }}.md
          FAIL_IF_DESTRUCTIVE: ${{ vars.RACKWRIGHT_FAIL_IF_DESTRUCTIVE }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          OS_CLOUD: ${{ vars.OS_CLOUD }}
          CLOUDS_YAML: ${{ secrets.CLOUDS_YAML }}
          CLOUDFLARE_API_TOKEN: ${{ secrets.CLOUDFLARE_API_TOKEN }}
          CLOUDFLARE_EMAIL: ${{ secrets.CLOUDFLARE_EMAIL }}
          CLOUDFLARE_API_KEY: ${{ secrets.CLOUDFLARE_API_KEY }}
          NS1_APIKEY: ${{ secrets.NS1_APIKEY }}
        run: |
          if [[ $CLOUDS_YAML ]]; then
            export OS_CLIENT_CONFIG_FILE=$RUNNER_TEMP/clouds.yaml
            (umask 077 && printenv CLOUDS_YAML >"$OS_CLIENT_CONFIG_FILE")
          fi
          status=0
          .venv/bin/rackwright review --stack="$STACK" --max-bytes=$((64000 / STACKS)) >"$REPORT" || status=$?
          cat "$REPORT" >>"$GITHUB_STEP_SUMMARY"
          if ((status == 3)) && [[ $FAIL_IF_DESTRUCTIVE != true ]]; then
            echo "::warning::$STACK has destructive changes"
          else
            exit $status
          fi
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: review-${{ strategy.job-index }}
          path: ${{ runner.temp }}/${{ strategy.job-index }}.md
          overwrite: true
          retention-days: 1

  # Only this job may write, and it runs no code from the checkout.
  comment:
    needs: preview
    if: ${{ !cancelled() && needs.preview.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        continue-on-error: true
        with:
          pattern: review-*
          merge-multiple: true
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          STACKS: ${{ join(fromJSON(vars.RACKWRIGHT_STACKS), ' ') }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          export MARK='<!-- rackwright review -->'
          {
            echo "$MARK"
            read -ra stacks <<<"$STACKS"
            for index in "${!stacks[@]}"; do
              grep '' "$index.md" || echo "### \`${stacks[index]}\`: ❌ the preview failed before it could report"
              echo
            done
            echo "Of $COMMIT. [The log]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID)"
          } >comment
          issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
          ids=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id')
          if [[ $ids ]]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%[!0-9]*}" --field body=@comment
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment
          fi
