# Sourced by the other scripts. `use_environment FOLDER [EXTRAS]` installs the project there and puts it on PATH.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

give_up() {
  echo "$1 Or run it in containers: docker compose up" >&2
  exit 1
}

check_machine() {
  [ "$(uname -sm)" = "Linux x86_64" ] || give_up "Triton's binary needs Linux on x86-64, and this is $(uname -sm)."
  local glibc
  glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null || true)
  # `sort -CV` succeeds if its lines are already in the order of their versions.
  printf 'glibc 2.35\n%s\n' "$glibc" | sort -CV || give_up "Triton's binary needs glibc 2.35 or later."
}

# Print the path of the first Python that is recent enough and can make a virtual environment.
find_python() {
  local python
  local check='import ensurepip, sys; assert sys.version_info >= (3, 12); print(sys.executable)'
  for python in ${PYTHON:-} python3 python3.15 python3.14 python3.13 python3.12; do
    if (cd "$ROOT" && "$python" -c "$check") 2>/dev/null; then
      return
    fi
  done
  give_up "Found no Python 3.12 or later with venv."
}

# `is_environment_of FOLDER PYTHON` succeeds if the folder is a virtual environment of that version, with pip.
is_environment_of() {
  local folder=$1 python=$2
  [ "$("$folder/bin/python" -V 2>/dev/null)" = "$("$python" -V)" ] && [ -x "$folder/bin/pip" ]
}

use_environment() {
  local folder=$ROOT/$1
  local requirement=$ROOT${2:+[$2]}
  local python
  check_machine
  # installed.toml is a copy of the pyproject.toml that was last installed.
  if ! cmp -s "$ROOT/pyproject.toml" "$folder/installed.toml"; then
    python=$(find_python)
    echo "Installing into $1; this takes a minute or two, once." >&2
    if ! is_environment_of "$folder" "$python"; then
      "$python" -m venv --clear "$folder"
    fi
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --editable "$requirement"
    cp "$ROOT/pyproject.toml" "$folder/installed.toml"
  fi
  export PATH=$folder/bin:$PATH
}
