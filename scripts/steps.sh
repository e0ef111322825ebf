# shellcheck shell=bash
# Runs named steps, of which one that has passed is not run again, and ends with their table.
# Set `folder` before the first, and `wanted` to run only some.

rows=()
status=0

# digest PATH...: of the files there, but for what a build leaves.
digest() {
  find "$@" \( -name bin -o -name target -o -name '*cache*' -type d ! -path 'src/*' \) -prune \
    -o -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -c 1-12
}

# step NAME COMMAND...: its output goes to NAME.log, whose last line goes into the table. It starts
# afresh, without its folder NAME, when a file has changed in the paths that `reads` lists.
step() {
  local name=$1 log=${folder:?}/$1.log record=$folder/$1.result result=pass start=$SECONDS
  shift
  mkdir -p "$folder"
  if [[ -n ${reads:-} ]]; then
    local paths seen
    read -ra paths <<<"$reads"
    seen=$(digest "${paths[@]}")
    grep -qsx "$seen" "$folder/$name.read" || rm -rf "$record" "${folder:?}/$name"
    echo "$seen" >"$folder/$name.read"
  fi
  if ! grep -qs '^pass' "$record" && [[ -z ${wanted:-} || " $wanted " == *" $name "* ]]; then
    echo "== $name"
    rm -f "$record"
    # Not in a condition, where a function would go on after a command that fails.
    set +e
    (set -eo pipefail; unset reads; "$@") >"$log" 2>&1 </dev/null
    local code=$?
    set -e
    ((code == 0)) || result=FAILED
    printf '%s\t%s\t%s\n' $result $(((SECONDS - start + 30) / 60)) \
      "$(grep -v '^\s*$' "$log" | tail -n 1)" >"$record.new"
    mv "$record.new" "$record"
  fi
  local minutes=- last=
  result="not run"
  [[ ! -e $record ]] || IFS=$'\t' read -r result minutes last <"$record"
  [[ $result == pass ]] || status=1
  rows+=("$(printf '%-24s %-8s %7s  %s' "$name" "$result" "$minutes" "$last")")
}

# unpassed_tests FOLDER COMMAND...: runs Rust's tests, but for those that FOLDER has seen pass.
unpassed_tests() {
  local log=$1/tests.txt skips
  mkdir -p "$1"
  touch "$log"
  mapfile -t skips < <(sed -n 's/^test \(\S*\) \.\.\. ok$/--skip=\1/p' "$log")
  "${@:2}" --exact "${skips[@]}" | tee -a "$log"
}

# Exits with 0 only if every step has passed.
finish() {
  printf '\n%-24s %-8s %7s  %s\n' step result minutes "its last line"
  printf '%s\n' "${rows[@]}"
  echo "The logs are in $folder"
  exit $status
}

# A step that is interrupted gets no result.
trap 'exit 130' INT TERM
