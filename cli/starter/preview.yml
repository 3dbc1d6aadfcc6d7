# Previews each pull request, and looks for drift every night. Nothing here changes a stack or a cluster.
#
# As it stands, it compares a pull request with its base branch. To compare with the stacks' state, and to look for
# drift, add in the repository's settings:
#   the variable PULUMI_BACKEND_URL      where `pulumi up` keeps the state
#   the secret PULUMI_CONFIG_PASSPHRASE
#   the secret PULUMI_ACCESS_TOKEN       for Pulumi Cloud; for a bucket, add its credentials to `env` below
#   the secrets KUBECONFIG_DEV and KUBECONFIG_PROD, each a kubeconfig's text, for the drift check
#
# To let a pull request delete a volume, put a line in its description:
#   allow-delete: NAMESPACE/CLAIM
name: Preview

on:
  pull_request:
    types: [opened, edited, reopened, synchronize]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  # A fork's pull request gets no secrets, and so could not read the backend.
  PULUMI_BACKEND_URL: ${{ github.secret_source == 'Actions' && vars.PULUMI_BACKEND_URL || 'file://.' }}
  PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
  PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}

jobs:
  preview:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # Without the state, the preview needs the base branch.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install --requirement requirements.txt

      - name: Preview
        id: preview
        env:
          DESCRIPTION: ${{ github.event.pull_request.body }}
        run: |
          UPKEEP_ALLOW_DELETE=$(sed -n 's/^allow-delete://p' <<<"$DESCRIPTION")
          export UPKEEP_ALLOW_DELETE
          # With a backend, a missing passphrase or stack must not let a deletion through unseen.
          [ "$PULUMI_BACKEND_URL" = file://. ] || export UPKEEP_REQUIRE_STATE=true
          status=0
          for stack in dev prod; do
            upkeep preview --stack "$stack" -o markdown >>"$RUNNER_TEMP/preview.md" || status=$?
          done
          cat "$RUNNER_TEMP/preview.md" >>"$GITHUB_STEP_SUMMARY"
          exit "$status"

      - name: Comment
        # A fork's token cannot write, so its preview is in the job's summary only.
        if: ${{ !cancelled() && steps.preview.outcome != 'skipped' && github.secret_source == 'Actions' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARK: <!-- upkeep preview -->
        run: |
          { echo "$MARK"; cat "$RUNNER_TEMP/preview.md"; } >"$RUNNER_TEMP/comment.md"
          issues=repos/$GITHUB_REPOSITORY/issues
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/comment.md"
          fi

  drift:
    if: github.event_name != 'pull_request' && vars.PULUMI_BACKEND_URL != ''
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        stack: [dev, prod]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
      - run: pip install --requirement requirements.txt

      # A cloud's kubeconfig runs a plugin, such as `aws eks get-token`, which needs a login. Put that step here:
      # aws-actions/configure-aws-credentials; azure/login and azure/use-kubelogin; or google-github-actions/auth
      # and `gcloud components install gke-gcloud-auth-plugin`. A login without a stored key also needs
      # `id-token: write` in this job's permissions.

      - name: Look for drift
        env:
          STACK: ${{ matrix.stack }}
          KUBECONFIG_TEXT: ${{ secrets[format('KUBECONFIG_{0}', matrix.stack)] }}
        run: |
          export KUBECONFIG=$RUNNER_TEMP/kubeconfig
          printenv KUBECONFIG_TEXT >"$KUBECONFIG"
          upkeep preview --stack "$STACK" --drift -o markdown | tee -a "$GITHUB_STEP_SUMMARY"
