#!/bin/sh
# build-release.sh TAG FOLDER
# Packs this checkout into FOLDER, and commits the same files to the branch `plugin` of FOLDER/plugin. Claude Code does
# not build a plugin, so that branch is the marketplace that users add. It publishes nothing.
set -eu
tag=$1
mkdir -p "$2/plugin"
out=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."

for manifest in package.json .claude-plugin/plugin.json; do
  version=$(node -p "require('./$manifest').version")
  if [ "v$version" != "$tag" ]; then
    echo "The tag is $tag, but $manifest has the version $version. Make them agree." >&2
    exit 1
  fi
done

npm pack --silent --pack-destination "$out"
cd "$out/plugin"
tar -xzf ../ralph-hooks-*.tgz --strip-components=1
git init -q -b plugin
git add --all --force
git -c user.name=ralph-hooks -c user.email=ralph-hooks@example.com commit -q -m "Release $tag"
