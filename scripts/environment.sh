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
  printf 'glibc 2.35\n%s\n' "$glibc" | sort -CV || give_up "Triton's binary needs glibc 2.35 or later."
}

find_python() {
  local suits='
import ensurepip, os, sys, sysconfig
library = os.path.join(sysconfig.get_config_var("LIBDIR"), f"libpython3.{sys.version_info[1]}.so.1.0")
sys.exit(not ((3, 10) <= sys.version_info < (3, 13) and os.path.exists(library)))'
  local python
  for python in ${PYTHON:-} python3 python3.12 python3.11 python3.10 /usr/bin/python3.1[012] \
    "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[012]*/bin/python3 \
    "$HOME"/.local/share/uv/python/cpython-3.1[012]*/bin/python3; do
    if "$python" -c "$suits" 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  give_up "Found no Python 3.10 to 3.12 with venv and a shared libpython (apt install python3-venv libpython3-dev)."
}

use_environment() {
  local folder=$ROOT/$1 target=$ROOT${2:+[$2]} python
  check_machine
  if ! cmp -s "$ROOT/pyproject.toml" "$folder/installed.toml"; then
    python=$(find_python)
    echo "Installing into $1; this takes a minute or two, once." >&2
    [ -x "$folder/bin/pip" ] || "$python" -m venv "$folder"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --editable "$target"
    cp "$ROOT/pyproject.toml" "$folder/installed.toml"
  fi
  export PATH=$folder/bin:$PATH
}
