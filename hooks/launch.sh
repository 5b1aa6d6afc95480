#!/bin/sh
# launch.sh EVENT HOST REGISTRATION
# Runs on every turn of every session, so it leaves before Node starts unless the event can concern a loop.
# It always exits 0: some hosts read any other code as "keep the agent working".
[ "${RALPH_HOOKS-}" = 0 ] && exit 0
[ -n "${RALPH_HOOKS_LOOP-}" ] && exit 0

event=$1
package=${0%/*}/..
data=$HOME/.local/share/ralph-hooks

# An empty file in a folder named open/ marks each session whose loop needs the hooks. A sandboxed agent cannot
# write to the home folder, so the workspace has such a folder too.
sessions=
add_sessions() {
  for marker in "$1"/open/*; do
    [ -e "$marker" ] && marker=${marker##*/} && sessions="$sessions ${marker%%.*}"
  done
}
add_sessions "$data"
folder=$PWD/
while [ "$folder" != "${folder%/*}" ]; do
  folder=${folder%/*}
  [ -d "$folder/.ralph-hooks" ] && add_sessions "$folder/.ralph-hooks"
done
# The projects of `install --always`. A host that runs its hooks elsewhere names the project in that variable.
judged=
if [ -f "$data/always" ] && cd -P .; then
  while IFS= read -r project; do
    case :$PWD/:${CLAUDE_PROJECT_DIR-}/ in *":$project"/*) judged=yes ;; esac
  done <"$data/always"
fi
case $event in *stop) [ -n "$sessions$judged${RALPH_HOOKS_SELFTEST-}" ] || exit 0 ;; esac

# One read, because a host may never close its end. Loading a locale would take longer than the read.
first=$(LC_ALL=C dd bs=65536 count=1 2>/dev/null)

concerns_a_loop() {
  case $event:$first in session-start:* | prompt:*[/$][Rr][Aa][Ll][Pp][Hh][!/]*) return 0 ;; esac
  for session in $sessions; do
    case $first in *"$session"*) return 0 ;; esac
  done
  # Only a whole payload can be ruled out.
  case $first in *'}' | '') return 1 ;; esac
}
[ -n "$judged${RALPH_HOOKS_SELFTEST-}" ] || concerns_a_loop || exit 0

run_with() {
  { printf %s "$first"; cat <&3 2>/dev/null & } 3<&0 | "$1" "$package/dist/$event.cjs" "$2" "$3"
}
tell_user() {
  [ "$event" = session-start ] || printf '{"systemMessage":"ralph-hooks %s, so no loop is held. %s"}\n' "$1" "${2-Run: ralph-hooks doctor}"
}

# The Node that ran `install`, since the one on PATH may be too old.
{ read -r node <"$data/node-path"; } 2>/dev/null && [ -x "$node" ] || node=node
if [ "$3" = plugin ] && [ ! -d "$package/dist" ]; then
  tell_user 'is not built' "Add the marketplace from its branch named plugin, or run npm ci in your clone and install it again."
elif command -v "$node" >/dev/null; then
  run_with "$node" "$2" "$3" || tell_user 'could not start its hook'
else
  tell_user 'cannot find Node'
fi
exit 0
