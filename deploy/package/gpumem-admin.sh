#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: sudo gpumem-admin COMMAND

Looks after the gpumem service of this machine.

  hub NAME FILE   Make it a hub that others reach as NAME, and write an invitation to FILE
  join FILE       Make it an agent of the hub that wrote this invitation
  install         Make the service's user and its config file, if they are missing
  ...             Any command of gpumem, with the service's address, admin token and data folder
TEXT
}

home=$(dirname "$(dirname "$(realpath "$0")")")
gpumem=$home/bin/gpumem
etc=/etc/gpumem
export GPUMEM_CONFIG=$etc/gpumem.toml

fail() {
  echo "gpumem-admin: $1" >&2
  exit 3 # To whoever ran `check`, that is UNKNOWN.
}

# Writes standard input to the file $1, for root and the service alone.
keep() { install -m 640 -g gpumem /dev/stdin "$1"; }

set_key() {
  sed -i -e "/^ *${1//-/[-_]} *=/d" -e "\$a$1 = \"$2\"" "$GPUMEM_CONFIG"
}

aim_at_service() {
  unset GPUMEM_TOKEN GPUMEM_CA_FILE GPUMEM_DATA
  export GPUMEM_URL=http://127.0.0.1:7460 GPUMEM_TOKEN_FILE=/var/lib/gpumem/admin.token
  set -a
  # shellcheck source=/dev/null
  [[ ! -e $etc/admin.env ]] || source "$etc/admin.env"
  set +a
}

# Restarts the service, and waits until its state of delivery matches $1.
restart_until() {
  local state
  systemctl restart gpumem.service
  aim_at_service
  for _ in {1..150}; do
    state=$(sed 's/^/Authorization: Bearer /' "$GPUMEM_TOKEN_FILE" | curl -sS --noproxy '*' --max-time 5 -H @- \
      ${GPUMEM_CA_FILE:+--cacert "$GPUMEM_CA_FILE"} "$GPUMEM_URL/v1/delivery" 2>&1) || true
    [[ $state == *$1* ]] && return
    sleep 0.2
  done
  fail "the service is not ready, and goes on trying; see \`journalctl -u gpumem\`. It says: $state"
}

install_service() {
  getent passwd gpumem >/dev/null ||
    useradd --system --user-group --home-dir /var/lib/gpumem --no-create-home --shell /usr/sbin/nologin gpumem
  # Some distributions keep /dev/nvidia* to this group.
  if getent group video >/dev/null; then usermod --append --groups video gpumem; fi
  install -d -m 755 "$etc"
  [[ -e $GPUMEM_CONFIG ]] || keep "$GPUMEM_CONFIG" <"$home/deploy/systemd/gpumem.toml"
}

become_hub() {
  local name=$1 invitation=$2 kind=DNS token
  [[ $name =~ ^[A-Za-z0-9][A-Za-z0-9._-]*$ ]] || fail "NAME is a host name or an IPv4 address, with no port"
  [[ $name == *[^0-9.]* ]] || kind=IP
  if grep '^ *tls[-_]cert *=' "$GPUMEM_CONFIG" | grep -qvF "$etc/hub.pem"; then
    fail "$GPUMEM_CONFIG names a certificate of your own; set up agents as docs/fleet.md says"
  fi
  # Agents trust this very certificate, so it is made only once.
  if [[ ! -e $etc/hub.pem ]]; then
    openssl ecparam -genkey -name prime256v1 -noout | keep "$etc/hub.key"
    openssl req -x509 -key "$etc/hub.key" -days 3650 -subj "/CN=gpumem hub" \
      -addext "subjectAltName=$kind:$name,IP:127.0.0.1" -out "$etc/hub.pem"
    chmod 644 "$etc/hub.pem"
  fi
  openssl verify -CAfile "$etc/hub.pem" "-verify_$([[ $kind == IP ]] && echo ip || echo hostname)" "$name" \
    "$etc/hub.pem" >/dev/null || fail "$etc/hub.pem is not for $name; to start anew, delete it"
  set_key listen 0.0.0.0:7460
  set_key tls-cert "$etc/hub.pem"
  set_key tls-key "$etc/hub.key"
  printf 'GPUMEM_URL=https://127.0.0.1:7460\nGPUMEM_CA_FILE=%s\n' "$etc/hub.pem" >"$etc/admin.env"
  restart_until '"connected":'
  token=$("$gpumem" token create --enrol --name invitation 2>/dev/null) || fail "cannot make an enrolment token"
  printf 'hub https://%s:7460\ntoken %s\n%s\n' "$name" "$token" "$(<"$etc/hub.pem")" |
    install -T -m 600 -o "${SUDO_UID:-0}" /dev/stdin "$invitation"
  echo "The hub serves https://$name:7460. Whoever has $invitation can add machines to it."
}

join_hub() {
  local text url token
  [[ -f $1 ]] || fail "there is no file $1; give its full path"
  text=$(tr -d '\r' <"$1")
  url=$(sed -n 's|^hub \(https://[A-Za-z0-9._:-]*\) *$|\1|p' <<<"$text")
  token=$(sed -n 's/^token //p' <<<"$text")
  if [[ -z $url || -z $token ]] || ! openssl x509 -noout <<<"$text" 2>/dev/null; then
    fail "$1 is not an invitation; \`gpumem-admin hub\` writes one"
  fi
  openssl x509 <<<"$text" | keep "$etc/hub-ca.pem"
  keep "$etc/enrol.token" <<<"$token"
  set_key hub "$url"
  set_key token-file "$etc/enrol.token"
  set_key ca-file "$etc/hub-ca.pem"
  restart_until '"connected":true'
  echo "This machine has joined $url."
}

if [[ ${1:---help} == @(--help|-h|help) ]]; then
  usage
  exit
fi
((EUID == 0)) || fail "run it as root, with sudo"
case $1/$# in
  install/1) install_service ;;
  hub/3) become_hub "$2" "$3" ;;
  join/2) join_hub "$2" ;;
  install/* | hub/* | join/*) fail "$(usage)" ;;
  *)
    aim_at_service
    exec "$gpumem" "$@"
    ;;
esac
