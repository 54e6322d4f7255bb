# A tag such as v1.2.3 publishes. Started by hand, this only builds and tests.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/check.yml

  # In containers, because a binary needs the C library that it was built on, or a newer one.
  linux:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        libc: [gnu, musl]
        include:
          - libc: gnu
            image: almalinux:8 # glibc 2.28
            install: >-
              dnf -y --enablerepo=powertools install gcc glibc-static libatomic tar gzip &&
              ln -s /runner-node/bin/* /usr/local/bin
          - libc: musl
            image: node:26-alpine
            install: apk add build-base curl
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - env:
          IMAGE: ${{ matrix.image }}
          INSTALL: ${{ matrix.install }}
        run: |
          docker run --init --interactive --env CI --env GITHUB_REPOSITORY --env INSTALL \
            --volume "$(dirname "$(command -v node)")/..:/runner-node:ro" \
            --volume "$PWD:/ptyvisor" --workdir /ptyvisor "$IMAGE" sh -e <<'SCRIPT'
          sh -c "$INSTALL" </dev/null
          curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal
          PATH=$HOME/.cargo/bin:$PATH .ci/prebuild </dev/null
          SCRIPT
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}-${{ matrix.libc }}
          path: release/*.tgz
          if-no-files-found: error

  desktop:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15-intel, macos-15, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: rustup update stable --no-self-update && rustup default stable
      - run: .ci/prebuild
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: release/*.tgz
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [check, linux, desktop]
    runs-on: ubuntu-24.04
    environment: npm
    permissions:
      contents: read
      id-token: write # for provenance
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
          registry-url: https://registry.npmjs.org
      - uses: actions/download-artifact@v7
        with:
          path: release
          merge-multiple: true
      - run: npm ci --ignore-scripts && npm run build:js && node scripts/pack-release.mjs main release
      - name: Publish the platform packages, then the one that depends on them
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          version=${GITHUB_REF_NAME#v}
          # A tag that is not the version, or a platform that is missing, stops here with nothing published.
          names=$(tar -xzOf "release/ptyvisor-$version.tgz" package/package.json | jq -r '.optionalDependencies | keys[]')
          for name in $names; do ls "release/$name-$version.tgz"; done
          if [[ $version == *-* ]]; then tag=next; else tag=latest; fi
          for name in $names ptyvisor; do
            # A second run, after a failure halfway, publishes only the rest.
            [[ -n $(npm view "$name@$version" version 2>/dev/null) ]] ||
              npm publish "./release/$name-$version.tgz" --provenance --access public --tag "$tag"
          done
        shell: bash
