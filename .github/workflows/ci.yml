name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    name: Linux, everything
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: debian:12
      options: --init --cap-add PERFMON --cap-add SYS_PTRACE
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git procps ruby
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: THOROUGH=1 .ci/run

  installed:
    name: ${{ matrix.os }}, Ruby ${{ matrix.ruby }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-15, macos-15-intel]
        ruby: ["3.1", "3.4", "4.0"]
    steps:
      - uses: actions/checkout@v4
      - uses: ruby/setup-ruby@v1
        with:
          ruby-version: ${{ matrix.ruby }}
      - if: runner.os == 'macOS'
        run: brew install protobuf-c
      - if: runner.os == 'Linux'
        run: bin/setup build
      - run: bin/test-platform
      - if: failure()
        run: find tmp/platform \( -name mkmf.log -o -name gem_make.out \) -exec cat {} +

  alpine:
    name: Alpine${{ matrix.headers && ', with kernel headers' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    container: ruby:3.4-alpine
    strategy:
      fail-fast: false
      matrix:
        headers: ["", linux-headers]
    steps:
      - uses: actions/checkout@v4
      - run: apk add build-base protobuf-c-dev zlib-dev ${{ matrix.headers }}
      - run: bin/test-platform

  static:
    name: Ruby built with --disable-shared
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - name: Build Ruby
        run: |
          sudo apt-get update && sudo apt-get install -y libdw-dev libffi-dev libyaml-dev
          curl -fsSL https://cache.ruby-lang.org/pub/ruby/3.4/ruby-3.4.8.tar.gz | tar -xz -C "$RUNNER_TEMP"
          cd "$RUNNER_TEMP/ruby-3.4.8"
          ./configure --prefix="$RUNNER_TEMP/ruby" --disable-shared --disable-install-doc
          make -j"$(nproc)" && make install
          echo "$RUNNER_TEMP/ruby/bin" >> "$GITHUB_PATH"
      - run: bin/setup build
      - run: bin/test-platform

  unsupported:
    name: ${{ matrix.os }}, ${{ matrix.ruby }}, without the extension
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-2025, ruby: "3.4" }
          - { os: ubuntu-24.04, ruby: jruby }
          - { os: ubuntu-24.04, ruby: truffleruby }
          - { os: macos-15, ruby: "3.4" } # with no protobuf-c
    steps:
      - uses: actions/checkout@v4
      - uses: ruby/setup-ruby@v1
        with:
          ruby-version: ${{ matrix.ruby }}
      - run: gem build profiler.gemspec --output profiler.gem
      - run: gem install --local --no-document profiler.gem
      - run: ruby -e "gem 'profiler'; load 'test/platform/pass_through.rb'"
