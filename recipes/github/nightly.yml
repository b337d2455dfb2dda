# For .github/workflows/. In a repository other than denylens's own, change `uses: ./` to OWNER/denylens@REF.
name: denylens nightly
on:
  schedule:
    - cron: "30 5 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: denylens-nightly
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./
      - id: store
        uses: actions/cache/restore@v4
        with:
          path: denylens-store
          key: denylens-store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: denylens-store-
      - run: denylens-nightly 4.20 --gate >>"$GITHUB_STEP_SUMMARY"
        env:
          SLACK_WEBHOOK: ${{ secrets.SLACK_WEBHOOK }}
      # A failed gate must not cost the night's runs.
      - if: always() && steps.store.outcome == 'success'
        uses: actions/cache/save@v4
        with:
          path: denylens-store
          key: ${{ steps.store.outputs.cache-primary-key }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report.*
