name: dryturn
on: [push, pull_request]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      # INSTALL
      - run: >-
          dryturn eval
          --report github=-
          --report "markdown=$GITHUB_STEP_SUMMARY"
          --report html=dryturn-report.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: dryturn-report
          path: dryturn-report.html
