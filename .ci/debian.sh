# Installs the Debian package of each program or file in the array `packages` that is missing.
install_packages() {
  local missing=()
  for name in "${!packages[@]}"; do
    [[ -e $name ]] || command -v "$name" >/dev/null || missing+=("${packages[$name]}")
  done
  ((${#missing[@]})) || return 0
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o Dpkg::Options::=--force-unsafe-io "${missing[@]}" >/dev/null
}
