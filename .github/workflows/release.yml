# This workflow has never run on GitHub, and nothing has been published. It needs the secret NPM_TOKEN.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  release:
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci && npm run lint && npm test
      - name: Build the package and the plugin
        run: |
          # Provenance requires the package to name the repository that built it.
          npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          sh scripts/build-release.sh "$GITHUB_REF_NAME" "$RUNNER_TEMP/release"
      - name: Publish the package
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken=$NPM_TOKEN"
          npm publish "$RUNNER_TEMP"/release/*.tgz --provenance --access public
      - name: Publish the plugin
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git -C "$RUNNER_TEMP/release/plugin" push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" plugin
