# Compares each environment with what is live, once a day. docs/drift.md says how to set it up.
name: drift
on:
  schedule:
    - cron: '17 5 * * *'
  workflow_dispatch:
permissions: {}

jobs:
  status:
    if: vars.RACKWRIGHT_STACKS != ''
    strategy:
      fail-fast: false
      matrix:
        stack: ${{ fromJSON(vars.RACKWRIGHT_STACKS) }}
    runs-on: ${{ fromJSON(vars.RACKWRIGHT_RUNNER || '"ubuntu-latest"') }}
    environment: ${{ matrix.stack }}
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: pulumi/actions@v7
      - name: Install
        run: python3 -m venv .venv && .venv/bin/pip install --quiet --requirement requirements.txt
      - name: Compare
        env:
          STACK: ${{ matrix.stack }}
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
          status=0 report=$RUNNER_TEMP/report
          .venv/bin/rackwright status --stack="$STACK" >"$report" || status=$?
          # Indented, the report is a block of code that nothing in it can end.
          sed 's/^/    /' "$report" >>"$GITHUB_STEP_SUMMARY"
          if ((status == 0)) && grep -qx 'Not compared:' "$report"; then
            echo "::warning::Parts of $STACK could not be compared"
          fi
          exit $status
