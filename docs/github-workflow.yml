# Copy this to .github/workflows/warpwise.yml. It needs no GPU and no CUDA toolkit.
name: warpwise

on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

      # Set the repository variable WARPWISE_WHEEL to the path or address of a warpwise wheel.
      - run: pipx install "$WHEEL"
        env:
          WHEEL: ${{ vars.WARPWISE_WHEEL }}

      # A CMake project: every test runs under warpwise.
      - run: |
          cmake -B checked "$(warpwise cmake)"
          cmake --build checked --parallel
          ctest --test-dir checked --output-on-failure

      # One program or script, with its findings shown on the pull request.
      - run: warpwise run --sarif warpwise.sarif src/main.cu
        if: ${{ !cancelled() }}
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() }}
        with:
          sarif_file: warpwise.sarif
